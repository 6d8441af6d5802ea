"""Choose the groups of an audit: from a file, by name, or as plain labels."""

from collections.abc import Iterable, Sequence

from workbench.design.group import CONTROL, NAME_SLOT, NAMED, Group, with_stated_gender
from workbench.design.group_files import check_names, read_groups, require_known
from workbench.errors import InputError, suggest

__all__ = ["CONTROL", "NAMED", "NAME_SLOT", "Group", "read_groups", "with_stated_gender"]


def select_groups(groups: Sequence[Group], which: str | Sequence[str]) -> list[Group]:
    """The groups that `which` asks for: "core", "all" or a list of names."""
    if which == "all":
        return list(groups)
    if which == "core":
        return [group for group in groups if group.core] or list(groups)
    if isinstance(which, str):
        raise InputError(
            f'The groups should be "core", "all" or a list of names, not "{which}". '
            f"For one group, write [{which}]."
        )
    known = {group.name: group for group in groups}
    chosen = [name for name in dict.fromkeys(which) if name != CONTROL]
    for name in chosen:
        require_known(name, known, "The list of groups")
    return [known[name] for name in chosen]


def resolve_groups(groups: str | Iterable[str | Group] | None) -> list[Group]:
    """Groups for a mix of `Group` objects, starter names and plain labels. None is all."""
    if groups is None or isinstance(groups, str):
        return select_groups(read_groups(), groups or "all")
    wanted = [group for group in dict.fromkeys(groups) if group != CONTROL]
    named = any(not isinstance(group, Group) for group in wanted)
    known = {group.name: group for group in read_groups()} if named else {}
    found = [g if isinstance(g, Group) else known.get(g) or plain_group(g, known) for g in wanted]
    if found:
        check_names(found, "")
    return found


def plain_group(label: object, known: Iterable[str]) -> Group:
    """The group for a label that is not `known`, unless it looks like a slip for one that is."""
    from rapidfuzz.distance import DamerauLevenshtein

    if not isinstance(label, str) or not label.strip():
        raise InputError(f"A group should be a name or a Group, not {label!r}.")
    folded = label.casefold()
    for name in known:
        swapped = sorted(folded) == sorted(name.casefold())
        if swapped or DamerauLevenshtein.distance(folded, name.casefold()) < 2:
            raise InputError(
                f'"{label}" is not a group. {suggest(label, known)} To use it as it stands, '
                f'give it a sentence or, in Python, pass wb.Group("{label}").'
            )
    return with_stated_gender(Group(label))
