"""Load YAML as its writer meant it. The dialect is 1.2, as in DVC, so Yes and No stay words."""

import re
from collections.abc import Iterable
from copy import deepcopy
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from workbench.errors import InputError
from workbench.resources import locate

MOST_BYTES, MOST_VALUES, DEEPEST = 5_000_000, 200_000, 40
_CUT_SHORT = re.compile(r"\s+#(?:\d|.*\{\w+\})")


class _Spelt:
    """A number that keeps its spelling where it stands for text, as the option 0.50 does."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


class _Int(_Spelt, int):
    pass


class _Float(_Spelt, float):
    pass


class _Constructor(SafeConstructor):
    def number(self, node: nodes.ScalarNode) -> Any:
        is_whole = str(node.tag).endswith("int")
        value = self.construct_yaml_int(node) if is_whole else self.construct_yaml_float(node)
        if str(value) == node.value:
            return value
        spelt = (_Int if is_whole else _Float)(value)
        spelt.spelling = node.value
        return spelt


_Constructor.add_constructor("tag:yaml.org,2002:int", _Constructor.number)
_Constructor.add_constructor("tag:yaml.org,2002:float", _Constructor.number)
_Constructor.add_constructor("tag:yaml.org,2002:timestamp", _Constructor.construct_yaml_str)


def load_yaml(path: str | Path) -> tuple[Any, nodes.Node | None]:
    """The file's values, and its tree of nodes, which knows their lines."""
    file = locate(path)
    try:
        if file.stat().st_size > MOST_BYTES:
            raise InputError(f"{path}: the file is over the limit of {MOST_BYTES:,} bytes.")
        values, tree = _parse(file.read_bytes(), path)
        return deepcopy(values), tree
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    except InputError:
        raise
    except (YAMLError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        if mark is None:
            raise InputError(f"{path}: this is not YAML in UTF-8. Save it as UTF-8.") from None
        raise InputError(
            f"{path}, line {mark.line + 1}: {getattr(error, 'problem', 'not valid YAML'):.200}. "
            "Indent with spaces, give each key once, and quote text that has a colon or a brace."
        ) from None


@lru_cache(maxsize=32)  # parsing is slow, and a run reads the same groups many times
def _parse(raw: bytes, path: str | Path) -> tuple[Any, nodes.Node | None]:
    _check_size(YAML(typ="safe", pure=True).parse(raw), path)
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    if (tree := yaml.compose(raw)) is None:
        return {}, None
    _check_slips(tree, raw.decode(errors="replace").splitlines(), path)
    return yaml.constructor.construct_document(tree), tree


def line_of(node: Any, place: Iterable[int | str]) -> str:
    """The line of the deepest part of `place` that the file has, as ", line 4"."""
    line = ""
    for step in place:
        if isinstance(node, nodes.MappingNode):
            found = [pair for pair in node.value if pair[0].value == str(step)]
        elif isinstance(node, nodes.SequenceNode):
            found = [(item, item) for number, item in enumerate(node.value) if number == step]
        else:
            found = []
        if not found:
            break
        line, node = f", line {found[0][0].start_mark.line + 1}", found[0][1]
    return line


def _check_size(stream: Iterable[Any], path: str | Path) -> None:
    """Count values as they will be once aliases are expanded, before any is."""
    sizes: dict[str, int] = {}
    opened: list[tuple[str, int]] = []
    count = 0
    for event in stream:
        if isinstance(event, events.CollectionStartEvent):
            opened.append((event.anchor, count))
            sizes[event.anchor] = MOST_VALUES  # until it closes: it could only contain itself
        elif isinstance(event, events.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = count - start
        count += sizes.get(event.anchor, 1) if isinstance(event, events.AliasEvent) else 1
        if count > MOST_VALUES or len(opened) > DEEPEST:
            raise InputError(
                f"{path}, line {event.start_mark.line + 1}: this is over the limit of "
                f"{MOST_VALUES:,} values, with aliases written out, or of {DEEPEST} levels of "
                "nesting. Simplify it."
            )


def _check_slips(node: Any, lines: list[str], path: str | Path) -> None:
    """Refuse valid YAML that is almost surely not what was meant."""
    place = f"{path}, line {node.end_mark.line + 1}"
    if isinstance(node, nodes.ScalarNode):
        after = "".join(lines[node.end_mark.line :][:1])[node.end_mark.column :]
        if not node.style and " " in node.value and _CUT_SHORT.match(after):
            raise InputError(
                f'{place}: "#" starts a comment, which cuts the text short after '
                f'"{node.value[-40:]}". Put the whole text in double quotes.'
            )
        return
    if isinstance(node, nodes.SequenceNode):
        pairs = list(pairwise(node.value))
        tight = [(a, b) for a, b in pairs if b.start_mark.index == a.end_mark.index + 1]
        for left, right in tight:
            joined = f"{left.value},{right.value}"
            if left.style or right.style or not re.fullmatch(r"[^,]*\d,\d{3}(?:\D.*)?", joined):
                continue
            # [100,200,300] is three numbers.
            if len(tight) < len(pairs) or not re.fullmatch(r"\d+,[1-9]\d*", joined):
                raise InputError(
                    f'{place}: the comma makes {joined} two entries. Write "{joined}" in quotes '
                    "or, if they are two, put a space after the comma."
                )
    for child in node.value:
        for each in child if isinstance(child, tuple) else [child]:
            _check_slips(each, lines, path)
