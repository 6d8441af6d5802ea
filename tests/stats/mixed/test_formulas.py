import contextlib
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.errors import InputError
from workbench.stats.mixed import fit, read_formula

RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "a": RNG.choice(["p", "q", "r"], 120),
        "b": RNG.choice(["u", "v"], 120),
        "k": RNG.choice([2, 10, 30], 120),
        "x": RNG.uniform(1, 5, 120),
        "g": np.arange(120) % 12,
        "y": RNG.normal(size=120) + np.arange(120) % 12 / 4,
    }
)


@pytest.mark.parametrize(
    ("ours", "patsy"),
    [
        ("a * b", None),
        ("a * x", None),
        ("a / x", None),
        ("a / b", None),
        ("0 + a + b", None),
        ("a:b - 1", None),
        ("-1 + x", "0 + x"),
        ("a * b * x - a:b:x", None),
        ("a * b - b:a", "a + b"),
        ("I(2^x^0.5 / 1e3)", "I(2**x**0.5 / 1e3)"),
        ("(a + b + x)^2", "(a + b + x)**2"),
        ("log(x) + I(x^2)", "np.log(x) + I(x**2)"),
        ("I(-x^2 / 2 + 1)", "I(-x**2 / 2 + 1)"),
        ("factor(k) + scale(x)", "C(k) + standardize(x, ddof=1)"),
        ('relevel(a, ref = "r")', "C(a, Treatment('r'))"),
        ('I(a == "q") + I(x > 2)', None),
    ],
)
def test_terms_are_coded_as_statsmodels_codes_them(ours, patsy):
    table = fit(f"y ~ {ours}", DATA).table
    expected = smf.ols(f"y ~ {patsy or ours}", DATA).fit()
    np.testing.assert_allclose(sorted(table.estimate), sorted(expected.params))
    np.testing.assert_allclose(sorted(table.p), sorted(expected.pvalues))


def test_terms_are_named_as_in_r():
    terms = fit("y ~ b:a + a + b + factor(k)", DATA).table.term
    assert " ".join(terms) == "(Intercept) aq ar bv factor(k)10 factor(k)30 bv:aq bv:ar"


@given(
    name=st.text(st.characters(exclude_characters="`", codec="utf-8"), min_size=1, max_size=8),
    levels=st.lists(st.text(max_size=8), min_size=3, max_size=3, unique=True),
)
@settings(max_examples=15)
def test_any_column_name_and_any_levels(name, levels):
    name = f"{name} 1"
    odd = DATA.assign(a=DATA.a.map(dict(zip("pqr", levels, strict=True))))
    odd = odd.rename(columns={"a": name, "g": "case (id)"})
    table = fit(f"y ~ `{name}` + (1 | `case (id)`)", odd, reference={name: levels[0]}).table
    plain = fit("y ~ a + (1 | g)", DATA).table
    found = table.set_index("term").estimate[[name + levels[1], name + levels[2]]]
    np.testing.assert_allclose(found, plain.estimate[1:], atol=1e-6)


def test_three_ways_to_choose_the_reference_level():
    ordered = DATA.assign(a=pd.Categorical(DATA.a, ["r", "unused", "p", "q"]))
    fits = [
        fit("y ~ a", DATA, reference={"a": "r"}),
        fit('y ~ relevel(a, "r")', DATA),
        fit("y ~ a", ordered),
    ]
    means = DATA.groupby("a").y.mean()
    for result in fits:
        assert list(result.table.term) == ["(Intercept)", "ap", "aq"]
        assert result.table.estimate[1] == pytest.approx(means["p"] - means["r"])
        assert result.diagnostics["reference"] == {"a": "r"}


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y + x", {}, 'no "~"'),
        ("y ~ x +", {}, "missing at the end"),
        ("y ~ x + (1 | g", {}, "close every bracket"),
        ("y ~ x + 1 | g", {}, "brackets of its own"),
        ("y ~ case id", {}, "backticks"),
        ("y ~ `case id", {}, '"`" at character 5 is out of place'),
        ("y ~ a b", {}, '"b" at character 7 is out of place'),
        ("y ~ a) + b", {}, "out of place"),
        ("y ~ a ~ b", {}, "more than one"),
        ("y ~ log()", {}, "is empty"),
        ("y ~ cbind(x, k)", {}, "cannot stand there"),
        ("y ~ X", {}, 'Did you mean "x"'),
        ("y ~ x^2", {}, r"I\(...\)"),
        ("y ~ y + x", {}, "both sides"),
        ("y ~ poly(x, 2)", {}, "cannot call poly"),
        ("y ~ log(x - 3)", {}, "no finite value"),
        ("y ~ log(x, 2)", {}, "one argument"),
        ("y ~ 0 + (1 | g)", {}, "no fixed term"),
        ("y ~ (factor(g) | a)", {}, "12 correlated coefficients"),
        ("a ~ x", {}, "must hold numbers"),
        ("y ~ a", {"reference": {"a": "P"}}, 'Did you mean "p"'),
        ("y ~ a", {"reference": {"b": "u"}}, "not in the formula"),
        ("y ~ a", {"reference": "p"}, "needs the column"),
        ("y ~ a", {"family": "binomal"}, 'Did you mean "binomial"'),
        ("y ~ a", {"family": "binomial"}, "0 or 1"),
        ("cbind(k, 5 - k) ~ a", {"family": "binomial"}, "neither negative"),
        ("a ~ x", {"family": "ordinal"}, "order of the levels"),
        ("y ~ x", {"family": "ordinal"}, "120 levels"),
    ],
)
def test_refusals_say_how_to_mend(formula, options, words):
    with pytest.raises(InputError, match=words):
        fit(formula, DATA, **options)


def test_names_and_texts_that_are_special_to_python_are_plain_here():
    odd = DATA.assign(a=DATA.a.replace("q", "Crohn's"), _x=DATA.x, **{"None": DATA.b})
    table = fit("""y ~ I(a == "Crohn's") + _x + None""", odd).table
    assert list(table.term[1:]) == ["""I(a == "Crohn's")TRUE""", "_x", "Nonev"]
    np.testing.assert_allclose(table.p, fit("y ~ I(a == 'q') + x + b", DATA).table.p)


@pytest.mark.parametrize(
    "term",
    [
        "open('{}', 'w')",
        "I(open('{}', 'w'))",
        "np.save('{}', x)",
        "pd.DataFrame.to_csv(x, '{}')",
        "x.to_csv('{}')",
        "log(x).to_csv('{}')",
        "I(x)('{}')",
        "(open)('{}', 'w')",
        "`open`('{}', 'w')",
        "relevel(a, ref = open('{}', 'w'))",
        "(1 | open('{}', 'w'))",
        "cluster(open('{}', 'w'))",
        "{{open('{}', 'w')}}",
        "eval(\"open('{}', 'w')\")",
        "__import__('os').mkdir('{}')",
        "x[open('{}', 'w')]",
        "x; open('{}', 'w')",
        "{{x + 1}}",
        "a['p']",
        "(" * 200 + "x" + ")" * 200,
        "*".join("abcdefghijklmnopqrstuvwx"),
    ],
    ids=lambda term: term[:30],
)
def test_a_hostile_formula_is_refused_on_reading_and_never_run(term, tmp_path):
    formula = f"y ~ {term.format(tmp_path.as_posix() + '/written')}"
    with pytest.raises(InputError):
        read_formula(formula)
    with pytest.raises(InputError):
        fit(formula, DATA)
    assert not list(tmp_path.iterdir())


def test_a_name_is_a_column_and_never_one_of_pythons():
    for name in ("RNG", "np.pi", "x.size", "__builtins__"):
        with pytest.raises(InputError, match="not a column"):
            fit(f"y ~ I(x + {name})", DATA)


@given(st.text("xy~`'\"()[]{}|^*:=,.1e +-", max_size=12))
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(InputError):
        assert "y" in read_formula(f"y ~ {text}").columns


def test_a_clustered_fit_loads_no_slow_library():
    code = (
        "import sys, pandas as pd, workbench as wb\n"
        "rows = pd.DataFrame({'y': [1, 3, 2, 5, 7, 8], 'a': ['p', 'q'] * 3, 'g': [*'uuvvww']})\n"
        "wb.regression_table(wb.fit('y ~ a + cluster(g)', rows))\n"
        "assert not {'statsmodels', 'scipy.stats', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


PIECES = ["a", "x", "k", "g", "0", "1", "2", "log(x)", "I(x > 2)", "(1|g)", "'p'", "(a+x)"]


@given(
    st.sampled_from(PIECES),
    st.lists(st.tuples(st.sampled_from([*"+-*/:^|=~,", "==", " "]), st.sampled_from(PIECES))).map(
        lambda pairs: "".join(sign + piece for sign, piece in pairs[:3])
    ),
    st.sampled_from(["{}", "({})", "I({})", "x + ({})"]),
)
def test_any_formula_is_fitted_or_refused(first, rest, wrapper):
    with contextlib.suppress(InputError):
        table = fit("y ~ " + wrapper.format(first + rest), DATA).table
        assert (table.p.notna() | (table.note != "")).all()
