"""Expand a formula's tree into fixed and random terms, by the rules of R and lme4."""

from collections.abc import Iterable
from dataclasses import dataclass

from workbench.errors import InputError
from workbench.stats.mixed._syntax import Node, parse

_MOST_PRODUCTS = 10_000  # a * b * c * … doubles with each name
Term = tuple[Node, ...]
"""The variables whose product it is. The intercept has none."""


@dataclass(frozen=True)
class RandomTerm:
    """Terms whose coefficients vary between the levels of `grouping`."""

    terms: list[Term]
    grouping: Term
    correlated: bool


@dataclass(frozen=True)
class Formula:
    outcome: Node
    fixed: list[Term]
    random: list[RandomTerm]
    columns: list[str]
    cluster: Node | None


def read_formula(text: str) -> Formula:
    """The outcome and the terms of `outcome ~ fixed + (varying | grouping)`."""
    tree = parse(text)
    outcome, right = tree.parts
    random: list[RandomTerm] = []
    fixed = _sum(right, random)
    marked = [t for t in fixed if any(n.kind == "call" and n.value == "cluster" for n in t)]
    if [(len(term), len(term[0].parts)) for term in marked] not in ([], [(1, 1)]):
        raise InputError(f'The formula "{text}" may add one column, once, as + cluster(case_id).')
    fixed = [term for term in fixed if term not in marked]
    if not fixed:
        raise InputError(f'The formula "{text}" has no fixed term. Keep the intercept or add one.')
    if any(outcome in term for term in fixed):
        raise InputError(
            f'The formula "{text}" has "{outcome.label}" on both sides. Remove it from the right.'
        )
    cluster = marked[0][0].parts[0] if marked else None
    return Formula(outcome, fixed, random, list(dict.fromkeys(tree.columns())), cluster)


def _sum(node: Node, random: list[RandomTerm] | None) -> list[Term]:
    """One side's terms, lowest order first, with the intercept unless it is taken away."""
    order = {name: place for place, name in enumerate(dict.fromkeys(node.columns()))}
    terms = [
        tuple(sorted(term, key=lambda part: min((order[c] for c in part.columns()), default=0)))
        for term in _add([()], node, random)
    ]
    return sorted(terms, key=len)


def _add(terms: list[Term], node: Node, random: list[RandomTerm] | None) -> list[Term]:
    if node.kind == "+":
        return _add(_add(terms, node.parts[0], random), node.parts[1], random)
    if node.kind in ("-", "negation"):
        kept = _add(terms, node.parts[0], random) if node.kind == "-" else terms
        gone = [set(term) for term in _expand(node.parts[-1])]
        return [term for term in kept if set(term) not in gone]
    if node.kind == "number" and float(node.value) == 0:
        return [term for term in terms if term]
    if random is not None and node.kind == "bracket" and node.parts[0].kind in ("|", "||"):
        bar = node.parts[0]
        varying, groupings = _sum(bar.parts[0], None), _expand(bar.parts[1])
        if not varying or not groupings or not all(groupings):
            raise InputError(f'"{node.source}" lets nothing vary. Write it like (1 | case_id).')
        random += [RandomTerm(varying, grouping, bar.kind == "|") for grouping in groupings]
        return terms
    return _distinct([*terms, *_expand(node)])


def _expand(node: Node) -> list[Term]:
    if node.kind in ("name", "call"):
        return [(node,)]
    if node.kind == "number" and float(node.value) == 1:
        return [()]
    if node.kind == "bracket":
        return _expand(node.parts[0])
    if node.kind in ("+", "-"):
        return _add([], node, None)
    if node.kind in (":", "*", "/"):
        left, right = map(_expand, node.parts)
        if node.kind == "/":
            return _distinct([*left, *_cross([sum(left, ())], right)])
        return _distinct([*(left + right if node.kind == "*" else []), *_cross(left, right)])
    if node.kind == "^" and node.parts[1].kind == "number" and node.parts[1].value.isdigit():
        # R reads x^2 as x, which nobody who types it means.
        terms = base = _expand(node.parts[0])
        if len(base) > 1 and int(node.parts[1].value) > 0:
            for _ in range(min(int(node.parts[1].value), len(base)) - 1):
                terms = _distinct([*terms, *_cross(terms, base)])
            return terms
    if node.kind in ("|", "||"):
        raise InputError(
            f'"{node.source}" is not in its place. Add each random term to the formula in '
            "brackets of its own, like y ~ x + (1 | case_id)."
        )
    mend = "Put a column name in backticks" if node.kind == "text" else "Put arithmetic in I(...)"
    raise InputError(f"In the formula, {node.source} is not a term. {mend}.")


def _cross(left: list[Term], right: list[Term]) -> list[Term]:
    if len(left) * len(right) > _MOST_PRODUCTS:
        raise InputError("The formula has too many interactions. For pairs alone, write (a + b)^2.")
    return [tuple(dict.fromkeys(a + b)) for a in left for b in right]


def _distinct(terms: Iterable[Term]) -> list[Term]:
    seen: dict[frozenset[Node], Term] = {}
    for term in terms:
        seen.setdefault(frozenset(term), term)
    return list(seen.values())
