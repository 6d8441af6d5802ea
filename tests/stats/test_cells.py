import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.errors import InputError
from workbench.stats._layout import Layout

rows = st.lists(
    st.tuples(
        st.sampled_from("mn"),
        st.integers(0, 40),
        st.sampled_from("abc"),
        st.one_of(st.just(np.nan), st.floats(-1e3, 1e3)),
    ),
    min_size=1,
).filter(lambda rows: not all(np.isnan(row[-1]) for row in rows))


def cell_means(data, *, by=()):
    grid = Layout.of(data, outcome="y", factors={"g": {}}, case="c", by=by).grid
    asked = np.flatnonzero(grid.n_rows)
    cells = data.iloc[np.unique(grid.cell, return_index=True)[1]].reset_index(drop=True)
    arrays = {"y": grid.means, "n_rows": grid.n_rows, "n_missing": grid.n_missing}
    return cells.assign(**{name: values.ravel()[asked] for name, values in arrays.items()})


def three_rows(**columns):
    return pd.DataFrame({"c": [1, 1, 1], "g": "a", "y": [1.0, 0.0, 1.0], **columns})


@given(rows)
def test_cells_equal_a_pandas_groupby(rows):
    data = pd.DataFrame(rows, columns=["m", "c", "g", "y"])
    expected = data.groupby(["m", "c", "g"])["y"].agg(
        y="mean", n_rows="size", n_missing=lambda y: y.isna().sum()
    )
    found = cell_means(data, by="m").set_index(["m", "c", "g"]).sort_index()
    pd.testing.assert_frame_equal(found, expected)


def test_no_digit_depends_on_row_order():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"c": random.integers(0, 5, 900), "g": "a", "y": random.normal(size=900)})
    shuffled = data.sample(frac=1, random_state=1)
    pd.testing.assert_frame_equal(cell_means(data), cell_means(shuffled), check_exact=True)


@pytest.mark.parametrize(
    "values",
    [
        pd.array([True, False, None], dtype="boolean"),
        pd.array([1, 0, None], dtype="Int8"),
        pd.array([1, 0, None], dtype="double[pyarrow]"),
        pd.array(["1", "0", None], dtype="string"),
        pd.Categorical([1, 0, None]),
        np.array([True, False, None], dtype=object),
    ],
    ids=lambda values: str(values.dtype),
)
def test_any_numeric_dtype_reads_alike(values):
    cell = cell_means(three_rows(y=values)).iloc[0]
    assert (cell["y"], cell["n_rows"], cell["n_missing"]) == (0.5, 3, 1)


def test_unused_categories_make_no_cells():
    groups = pd.Categorical(["z", "a", "a"], categories=["z", "unused", "a"])
    assert cell_means(three_rows(g=groups))["g"].tolist() == ["z", "a"]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (three_rows().iloc[:0], {}, "no rows"),
        (three_rows(model="m"), {"by": "modle"}, 'Did you mean "model"'),
        (three_rows(), {"by": "g"}, "two roles"),
        (three_rows(y=["1", "Yes", "0"]), {}, 'Row 1: .* "Yes"'),
        (three_rows(y=[1, 0, np.inf]), {}, "Row 2: .* not a finite number"),
        (three_rows(y=pd.Timestamp("2020")), {}, "Convert it"),
        (three_rows(g=["a", "a", None]), {}, 'Row 2: the column "g" is empty'),
        (three_rows()[["c", "g", "y", "y"]], {}, "several columns"),
        ("replies.csv", {}, "DataFrame"),
    ],
)
def test_bad_input_is_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        cell_means(data, **options)
