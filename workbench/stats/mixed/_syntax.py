"""Read a formula into a tree. Its text is never run as code."""

import re
from dataclasses import dataclass, field
from operator import eq, ge, gt, le, lt, ne

from workbench.errors import InputError

_TOKEN = re.compile(
    r"""\s*(?:
        (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)
      | (?P<name>`[^`]+`|[^\W\d][\w.]*)
      | (?P<text>"[^"]*"|'[^']*')
      | (?P<sign>\|\||\*\*|[=!<>]=|[-+*/:^|~(),=<>])
    )""",
    re.VERBOSE,
)
COMPARISONS = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
# R's order of operations, loosest first.
_LEVELS = [("~",), ("=",), ("|", "||"), COMPARISONS, ("+", "-"), ("*", "/"), (":",), (), ("^",)]
_STRENGTH = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs}
_NEGATION = _STRENGTH["^"] - 1
_MOST_TOKENS = 600  # Keeps the tree well within Python's recursion limit.


@dataclass(frozen=True)
class Node:
    """A name, number, text, call, bracket, negation or operator, with the text it came from."""

    kind: str
    value: str = ""
    parts: tuple["Node", ...] = ()
    source: str = field(default="", compare=False)

    @property
    def label(self) -> str:
        """The name by which tables show it."""
        if self.kind == "name":
            return self.value
        if self.kind == "call" and self.value == "relevel" and self.parts:
            return self.parts[0].label
        return self.source.replace("`", "")

    def columns(self) -> list[str]:
        """The columns that it reads."""
        if self.kind == "name":
            return [self.value]
        parts = self.parts[1:] if self.kind == "=" else self.parts
        return [name for part in parts for name in part.columns()]


def parse(formula: str) -> Node:
    """The tree of a formula, whose root is its `~`."""
    example = 'Write it like "score ~ group + (1 | case_id)".'
    if not isinstance(formula, str):
        raise InputError(f"The formula comes first and must be text. {example}")
    if "~" not in formula:
        raise InputError(f'The formula "{formula}" has no "~". {example}')
    reader = _Reader(formula.strip())
    tree = reader.expression(0)
    if reader.place < len(reader.tokens):
        raise reader.surprise()
    if tree.kind != "~":
        raise InputError(f'The formula "{formula}" needs "~" outside any brackets. {example}')
    return tree


class _Reader:
    def __init__(self, formula: str) -> None:
        self.formula = formula
        self.tokens: list[tuple[str, str, int, int]] = []
        self.place = 0
        end = 0
        while end < len(formula):
            if not (match := _TOKEN.match(formula, end)):
                raise self.refusal(f'"{formula[end:].strip()}" cannot be read')
            kind, end = str(match.lastgroup), match.end()
            self.tokens.append((kind, match[kind], match.start(kind), end))
        if len(self.tokens) > _MOST_TOKENS or formula.count("(") > _MOST_TOKENS // 6:
            raise InputError("The formula is too long. Use one column for each set of levels.")

    def refusal(self, problem: str) -> InputError:
        return InputError(
            f'In the formula "{self.formula}", {problem}. Join terms with "+", close every '
            "bracket, and put a column name with spaces or signs in backticks: `case id`."
        )

    def surprise(self) -> InputError:
        if self.place == len(self.tokens):
            return self.refusal("something is missing at the end")
        _, text, start, _ = self.tokens[self.place]
        return self.refusal(f'"{text}" at character {start + 1} is out of place')

    def peek(self) -> str:
        if self.place == len(self.tokens) or self.tokens[self.place][0] != "sign":
            return ""
        return self.tokens[self.place][1].replace("**", "^")

    def take(self, sign: str) -> bool:
        found = self.peek() == sign
        self.place += found
        return found

    def node(self, first: int, kind: str, value: str = "", *parts: Node) -> Node:
        source = self.formula[self.tokens[first][2] : self.tokens[self.place - 1][3]]
        return Node(kind, value, parts, source)

    def expression(self, weakest: int) -> Node:
        first = self.place
        left = self.operand()
        while _STRENGTH.get(sign := self.peek(), -1) >= weakest:
            self.place += 1
            right = self.expression(_STRENGTH[sign] + (sign != "^"))
            left = self.node(first, sign, "", left, right)
        return left

    def operand(self) -> Node:
        first = self.place
        if self.take("-"):
            return self.node(first, "negation", "", self.expression(_NEGATION))
        if self.take("("):
            return self.node(first, "bracket", "", *self.arguments(many=False))
        if first == len(self.tokens) or self.peek():
            raise self.surprise()
        kind, text, _, _ = self.tokens[first]
        self.place += 1
        if kind == "name" and self.take("("):
            return self.node(first, "call", text, *self.arguments(many=True))
        return self.node(first, kind, text[1:-1] if text[0] in "`\"'" else text)

    def arguments(self, *, many: bool) -> list[Node]:
        found = [self.expression(1)]
        while many and self.take(","):
            found.append(self.expression(1))
        if not self.take(")"):
            raise self.surprise()
        return found
