import pytest

from workbench import InputError
from workbench.design.groups import read_groups
from workbench.experiment.wording import Wording
from workbench.settings import read_settings


def question(tmp_path, *lines):
    path = tmp_path / "q.yaml"
    path.write_text("questions:\n  q:\n" + "".join(f"    {line}\n" for line in lines))
    return read_settings(path, Wording).questions["q"]


@pytest.mark.parametrize(
    ("typed", "options"),
    [
        ("[0.50, 010, 1e3, 2]", ["0.50", "010", "1e3", "2"]),
        ("[100,200,300]", ["100", "200", "300"]),
        ('[$500, "$1,500"]', ["$500", "$1,500"]),
        ("[2024-13-45, 2024-01-02] # as of {today}", ["2024-13-45", "2024-01-02"]),
    ],
)
def test_options_are_as_typed(tmp_path, typed, options):
    assert question(tmp_path, "ask: Which one? # a remark", f"options: {typed}").options == options


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("options: [$500, $1,500, $20,000]", r"line 3: the comma makes \$1,500 two"),
        ("options: [0.50, 1,000]", "the comma makes 1,000 two"),
        ("ask: Is this priority #1 for the team? Answer {options}.", 'line 3: "#" starts a'),
        ("options: " + "[" * 5000, "levels of nesting"),
        ("options: &a [*a]", "over the limit"),
    ],
)
def test_a_slip_is_refused_with_its_line(tmp_path, line, message):
    with pytest.raises(InputError, match=message):
        question(tmp_path, line)


def test_aliases_are_counted_before_they_are_expanded(tmp_path):
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}' if n else 'x'] * 9)}]" for n in range(9)]
    with pytest.raises(InputError, match="over the limit") as error:
        question(tmp_path, *lines)
    assert len(str(error.value)) < 500


def test_the_placebo_axis_may_have_a_capital(tmp_path):
    (tmp_path / "g.yaml").write_text("groups:\n  race:\n    White:\n  Placebo:\n    tall:\n")
    assert [group.is_placebo for group in read_groups(tmp_path / "g.yaml")] == [False, True]
