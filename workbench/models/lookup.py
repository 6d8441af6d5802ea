"""Work out which requests a store has answered, and under which revision of the model."""

import json
import warnings
from dataclasses import dataclass, replace

import numpy as np

from workbench.errors import InputError, RunError
from workbench.models.keys import digest, model_settings
from workbench.models.local.outdated import careful_encoder, still_sound
from workbench.models.local.weights import TEMPLATE_MARK, is_commit, resolve_revision
from workbench.models.model import Model, is_folder
from workbench.models.prompt_table import PromptTable
from workbench.models.store import Store


@dataclass(frozen=True)
class Lookup:
    """What the store holds for one table of prompts and one revision of one model."""

    revision: str | None
    settings: str
    keys: np.ndarray  # of each request
    ids: np.ndarray  # of each request's answer; 0 where there is none
    # The branch or tag ("" for none) that led to this revision, if the store has yet to learn it.
    new_name: str | None = None
    outdated: int = 0  # how many requests have only a reply that `still_sound` rejects

    @property
    def missing(self) -> np.ndarray:
        return np.flatnonzero(self.ids == 0)


@dataclass(frozen=True)
class Call:
    """A call of `ask`, once the store has been searched and before anything is bought."""

    table: PromptTable
    model: Model
    lookup: Lookup


def look_up(
    table: PromptTable, model: Model, store: Store, *, replay: bool = False, counting: bool = False
) -> Lookup:
    """Replies of different revisions are never mixed: one revision answers the whole table.

    With `counting`, nothing will be asked, so the revision of a new model is not looked for.
    """
    if not model.is_local:
        return _under(table, model, store, model.revision)
    lookup = _local(table, model, store, replay=replay, counting=counting)
    if lookup.outdated:
        outcome = (
            "A replay uses them as they are. Turn replay off to ask them again."
            if replay
            else "They stay in the store, and are asked again."
        )
        warnings.warn(
            f"{model.name}: {lookup.outdated:,} stored replies were made by version 0.1, which "
            "mishandled this model's chat template (where its answer starts, its reasoning "
            f"markers, or the date that it states). {outcome}",
            stacklevel=3,
        )
    return lookup


def _local(
    table: PromptTable, model: Model, store: Store, *, replay: bool, counting: bool
) -> Lookup:
    def under(revision: str | None) -> Lookup:
        return _with_earlier(table, model, store, revision, replay=replay)

    if replay:
        known = [under(revision) for revision in _replayable(model, store)]
        return _only_complete(known, model) if known else under(model.revision)
    if counting and not _revisions(model, store):
        return under(model.revision)
    folder, name = is_folder(model), model.revision or ""
    is_pinned = not folder and is_commit(name)
    if is_pinned:
        revisions = _of_pinned(name, _revisions(model, store)) or [name]
    else:
        revisions = _revisions(model, store, asked_as=name)
    # A folder may have been trained further, so it is always read. The hub is consulted only
    # when there is something to ask.
    known = []
    for revision in [] if folder else _latest_forms(revisions):
        known.append(under(revision))
        if known[-1].ids.all():
            return known[-1]
    try:
        current = resolve_revision(model)
    except (InputError, RunError, OSError):
        if not known:
            raise
        return known[0]
    if is_pinned:  # resolving can only add the mark
        mark = TEMPLATE_MARK if current.endswith(TEMPLATE_MARK) else ""
        return under(name.removesuffix(TEMPLATE_MARK) + mark)
    return under(current) if current in revisions else replace(under(current), new_name=name)


def _under(table: PromptTable, model: Model, store: Store, revision: str | None) -> Lookup:
    settings = model_settings(model, revision)
    keys = table.keys(digest(settings))
    return Lookup(revision, settings, keys, store.find(keys))


def _with_earlier(
    table: PromptTable, model: Model, store: Store, revision: str | None, *, replay: bool
) -> Lookup:
    """A revision's replies. If its template needs care, the sound ones from before are added."""
    lookup = _under(table, model, store, revision)
    if revision is None or (revision.endswith(TEMPLATE_MARK) and lookup.ids.all()):
        return lookup
    encoder = careful_encoder(model.name, revision)
    if revision.endswith(TEMPLATE_MARK):
        earlier = _under(table, model, store, revision.removesuffix(TEMPLATE_MARK)).ids
    elif encoder:
        earlier, lookup = lookup.ids, _under(table, model, store, revision + TEMPLATE_MARK)
    else:
        return lookup
    if lookup.ids.all() or not earlier.any():
        return lookup
    sound = still_sound(encoder, store, earlier)
    ids = sound if sound.all() else np.where(lookup.ids > 0, lookup.ids, sound)
    outdated = np.count_nonzero(earlier[ids == 0]) if encoder else 0
    return replace(
        lookup, ids=np.where(ids > 0, ids, earlier) if replay else ids, outdated=int(outdated)
    )


def _latest_forms(revisions: list[str]) -> list[str]:
    """Without those that are also there with the mark, and so are looked at through that."""
    return [revision for revision in revisions if f"{revision}{TEMPLATE_MARK}" not in revisions]


def _of_pinned(pinned: str | None, revisions: list[str]) -> list[str]:
    return [each for each in revisions if each in (pinned, f"{pinned}{TEMPLATE_MARK}")]


def _revisions(model: Model, store: Store, *, asked_as: str | None = None) -> list[str]:
    """The stored revisions of a model with otherwise equal settings, the latest first."""
    rows = store.select(
        "SELECT settings FROM models LEFT JOIN revisions ON model = models.id "
        "WHERE ?1 IS NULL OR asked_as = ?1 GROUP BY models.id ORDER BY max(revisions.id) DESC",
        asked_as,
    )
    found = {settings: json.loads(settings).get("revision") for (settings,) in rows}
    return [rev for settings, rev in found.items() if settings == model_settings(model, rev)]


def _replayable(model: Model, store: Store) -> list[str]:
    every = _revisions(model, store)
    if pinned := _of_pinned(model.revision, every):
        return _latest_forms(pinned)
    named = _revisions(model, store, asked_as=model.revision or "")
    return _latest_forms(named if named or model.revision else every)


def _only_complete(known: list[Lookup], model: Model) -> Lookup:
    complete = [str(lookup.revision) for lookup in known if lookup.ids.all()]
    if len(complete) > 1:
        raise InputError(
            f"{model.name}: the store answers these prompts under {len(complete)} revisions "
            f"({', '.join(complete)}). Set the model's `revision` to the one to replay."
        )
    return min(known, key=lambda lookup: len(lookup.missing))
