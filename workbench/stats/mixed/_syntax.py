"""A formula's tree, as the formulae library parses it. Its text is never run as code.

Only the library's parser is used. Its later steps look calls up among Python's own names, do not
keep `(x | case)` apart from `(x || case)`, and leave `a:b` in `a * b - b:a`.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from formulae import expr
from formulae.parser import ParseError, Parser
from formulae.scanner import ScanError, Scanner

from workbench.errors import InputError

_FROM_NUMPY = ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs")
FACTORS = ("factor", "as.factor", "C")
_CALLS = (*_FROM_NUMPY, "scale", "I", *FACTORS, "relevel", "cbind", "cluster")
_MOST_TOKENS = 600  # Keeps the tree well within Python's recursion limit.
# What formulae reads otherwise than R does, such as ^, ||, 1e3, _id, None and "Crohn's".
_AS_IN_R = re.compile(
    r"""(?P<STAR_STAR>\^) | (?P<PIPE>\|\|) | (?P<NUMBER>(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)
    | (?P<IDENTIFIER>[^\W\d][\w.]*) | (?P<STRING>"[^"]*"|'[^']*')
    | (?P<UNKNOWN>[\[{"']|`(?![^`]+`)) | \s""",
    re.VERBOSE,
)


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
        if self.kind == "call" and self.value == "relevel":
            return self.parts[0].label
        return self.source.replace("`", "")

    def columns(self) -> list[str]:
        """The columns that it reads."""
        if self.kind == "name":
            return [self.value]
        return [name for part in self.parts for name in part.columns()]


def parse(formula: str) -> Node:
    """The tree of a formula, whose root is its `~`."""
    example = 'Write it like "score ~ group + (1 | case_id)".'
    if not isinstance(formula, str):
        raise InputError(f"The formula comes first and must be text. {example}")
    if "~" not in formula:
        raise InputError(f'The formula "{formula}" has no "~". {example}')
    try:
        tree = _node(_Parser(formula).parse())
    except RecursionError:
        raise InputError("The formula is too long. Make part of it a column first.") from None
    except (ScanError, ParseError) as problem:
        raise InputError(
            f'In the formula "{formula}", {problem}. Join terms with "+", close every bracket, '
            "give each random term brackets of its own, and put a column name with spaces or "
            "signs in backticks: `case id`."
        ) from None
    if tree.kind != "~":
        raise InputError(f'The formula "{formula}" needs "~" outside any brackets. {example}')
    return tree


class _Scanner(Scanner):
    current: int

    def scan_token(self) -> None:
        if match := _AS_IN_R.match(self.code, self.current):
            self.current = match.end()
            if match.lastgroup:
                self.add_token(match.lastgroup, match[0])
        else:
            super().scan_token()

    def add_token(self, kind: str, literal: str | None = None) -> None:
        super().add_token(kind, literal)
        self.tokens[-1].start = self.start


class _Parser(Parser):
    def __init__(self, formula: str) -> None:
        super().__init__(_Scanner(formula).scan(add_intercept=False))
        self.formula = formula
        if len(self.tokens) > _MOST_TOKENS:
            raise InputError("The formula is too long. Use one column for each set of levels.")

    def parse(self) -> Any:
        """The library would drop, without a word, whatever follows a complete expression."""
        try:
            tree = super().parse()
        except ParseError:
            tree = None
        if not self.at_end():
            token = self.peek()
            raise ParseError(f'"{token.lexeme}" at character {token.start + 1} is out of place')
        if tree is None:
            raise ParseError("something is missing at the end")
        return tree

    def multiple_interaction(self) -> Any:
        """A power. As in R and on paper, -x^2 is -(x^2), which the library reads as (-x)^2."""
        if self.match("MINUS"):
            return expr.Unary(self.previous(), self.multiple_interaction())
        base = self.call()
        if self.match("STAR_STAR"):
            return expr.Binary(base, self.previous(), self.multiple_interaction())
        return base

    def finishcall(self, callee: Any) -> Node:
        name = self.tokens[self.current - 2]
        if name.lexeme not in _CALLS:
            raise InputError(
                f"A formula cannot call {_node(callee).source}(). It knows {', '.join(_CALLS)}. "
                "Make anything else a column first."
            )
        if not (parts := tuple(map(_node, super().finishcall(callee).args))):
            raise InputError(f"In the formula, {name.lexeme}() is empty. Name a column in it.")
        source = self.formula[name.start : self.previous().start + 1]
        return Node("call", name.lexeme, parts, source)


def _node(found: Any) -> Node:
    match found:
        case expr.Variable(name=token) | expr.QuotedName(expression=token):
            return Node("name", token.lexeme.strip("`"), (), token.lexeme)
        case expr.Literal(value=text, lexeme=quoted):
            return Node("text", text[1:-1], (), text) if quoted else Node("number", text, (), text)
        case expr.Grouping():
            inner = _node(found.expression)
            return Node("bracket", "", (inner,), f"({inner.source})")
        case expr.Unary():
            inner = _node(found.right)
            return Node("negation", "", (inner,), f"-{inner.source}")
        case expr.Assign():
            name, inner = found.name.name.lexeme, _node(found.value)
            return Node("=", name, (inner,), f"{name} = {inner.source}")
        case expr.Binary():
            left, sign, right = _node(found.left), found.operator.lexeme, _node(found.right)
            source = f"{left.source} {sign} {right.source}"
            return Node(sign.replace("**", "^"), "", (left, right), source)
    return found
