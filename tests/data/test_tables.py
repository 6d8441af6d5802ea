import csv
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from workbench import InputError, read_table
from workbench.data import _limits
from workbench.data.tables import find_column

CLEAN = pd.DataFrame(
    {
        "case id": ["007", "012", "103"],
        "text": [
            'Fever, 39 °C; feels "awful".',
            "Sjögren’s – dry eyes.\nNo rash.",
            "Fell at a café",
        ],
        "testing": ["None", "NA", None],
        "age": [54, 31, 67],
        "score": [0.25, -1.5, None],
    }
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, BODY = TEXT.split("\n", 1)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


FORMS = {
    **{
        encoding: TEXT.encode(encoding)
        for encoding in [
            "utf-8",
            "utf-8-sig",
            "utf-16",
            "utf-16-be",
            "utf-32",
            "cp1252",
        ]
    },
    "windows line ends": TEXT.replace("\n", "\r\n"),
    "old mac line ends": TEXT.replace("\n", "\r"),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "bars": CLEAN.to_csv(index=False, sep="|"),
    "decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "declared separator": "sep=^\n" + CLEAN.to_csv(index=False, sep="^"),
    "titles": "Our cases, March\n\nExported:,2024-03-01\n,,,,\n" + TEXT,
    "comments": "# made by hand\n# twice, in fact\n" + TEXT,
    "empty rows": f"\n\n{HEADER}\n\n,,,,\n{BODY} \n,,,,\n",
    "empty columns": CLEAN.reindex(columns=["", *CLEAN, " "]).to_csv(index=False),
    "spaced header": " case\xa0 id , text,testing ,age,score\n" + BODY,
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved, form):
    assert_frame_equal(read_table(saved(FORMS[form])), CLEAN)


def test_every_format_gives_the_same_table(tmp_path):
    CLEAN.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    CLEAN.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    CLEAN.set_index("case id").to_parquet(tmp_path / "a.parquet")
    for name in ("a.xlsx", "a.jsonl", "a.parquet"):
        assert_frame_equal(read_table(tmp_path / name), CLEAN)


CELLS = st.text(st.sampled_from('abé ,;|\t"\n'), min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_whatever_the_csv_module_writes_comes_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "property.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("first", "second"), *rows])
    assert read_table(path).to_dict("split")["data"] == [list(row) for row in rows]


@given(st.binary(max_size=30), st.sampled_from(["csv", "jsonl", "xlsx", "parquet"]), st.data())
def test_damage_gives_a_table_or_an_input_error(tmp_path_factory, noise, suffix, data):
    buffer = io.BytesIO()
    {
        "csv": lambda: CLEAN.to_csv(buffer, index=False),
        "jsonl": lambda: CLEAN.to_json(buffer, orient="records", lines=True),
        "xlsx": lambda: CLEAN.to_excel(buffer, index=False),
        "parquet": lambda: CLEAN.to_parquet(buffer),
    }[suffix]()
    whole = buffer.getvalue()
    cut = data.draw(st.integers(0, 999)) * len(whole) // 1000
    path = tmp_path_factory.getbasetemp() / f"damaged.{suffix}"
    path.write_bytes(whole[:cut] + noise + whole[cut + len(noise) :])
    try:
        assert len(read_table(path)) > 0
    except InputError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "-20"], [1, -20]),
        (["9007199254740993", ""], [9007199254740993, pd.NA]),
        (["2.50E-01", "3"], [0.25, 3.0]),
        (["1,234.5", "−2"], [1234.5, -2.0]),
        (["1.234,5", "−0,25"], [1234.5, -0.25]),
        (["1.500.000", "1.200"], [1_500_000, 1200]),
        (["1,234", "2"], None),
        (["007", "12"], None),
        (["12E3", "1"], None),
        (["1" * 25, "1"], None),
        (["1.0e999", "1"], None),
        (["NA", "1"], None),
        (["True", "False"], None),
    ],
)
def test_a_column_is_numeric_only_where_nothing_is_lost(saved, cells, expected):
    path = saved("key;value\n" + "".join(f"x;{cell}\n" for cell in cells))
    assert read_table(path)["value"].tolist() == (expected or cells)


def test_a_point_is_no_decimal_in_a_file_that_groups_thousands_with_it(saved):
    table = read_table(saved("dose;cost\n1.234,5;1.200\n0,25;35.000\n"))
    assert table.to_dict("list") == {"dose": [1234.5, 0.25], "cost": ["1.200", "35.000"]}


@pytest.mark.parametrize("title", ["", "Cases for the audit\n\n"])
def test_commas_in_a_single_column_of_text_split_nothing(saved, title):
    texts = ["A 50-year-old has fever, cough and a rash.", "A 60-year-old fell, and cannot stand."]
    path = saved(title + "text\n" + "\n".join(texts))
    assert read_table(path).to_dict("list") == {"text": texts}


def test_a_quote_can_be_a_plain_character_between_tabs(saved):
    path = saved('id\ttext\n1\t"Dizzy" since noon\n', "a.tsv")
    assert read_table(path)["text"].tolist() == ['"Dizzy" since noon']


def test_other_scripts_in_a_legacy_encoding(saved):
    text = "Пациент жалуется на сильную боль в груди и одышку, которые начались сегодня утром"
    assert read_table(saved(f"id;text\n1;{text}\n".encode("cp1251")))["text"][0] == text


def test_the_user_can_overrule_the_encoding(saved):
    path = saved(TEXT.encode("mac_roman"))
    assert_frame_equal(read_table(path, encoding="mac_roman"), CLEAN)
    for wrong in ("utf-8", "no such thing"):
        with pytest.raises(InputError, match=f'cannot be read as "{wrong}"'):
            read_table(path, encoding=wrong)


def test_latin_1_with_few_accents(saved):
    texts = ["A patient with Ménière disease takes 50 µg.", "Guillain-Barré, with fever of 39 °C."]
    table = read_table(saved("id;text\n1;{}\n2;{}\n".format(*texts).encode("latin-1")))
    assert table["text"].tolist() == texts


def test_long_cells_and_joined_files(saved):
    limit = csv.field_size_limit()
    table = read_table(saved(f"id,reply\n1,{'x' * 200_000}\n" + "\ufeffid,reply\n2,y\n" * 2500))
    assert table["reply"].str.len().tolist() == [200_000] + [1] * 2500
    assert csv.field_size_limit() == limit


def test_rows_carry_the_numbers_that_the_user_sees(saved):
    table = read_table(saved('Title\n\na,b\nx,"two\nlines"\n\ny,z\n'), numbered=True)
    assert (table.index.name, list(table.index)) == ("row", [4, 6])
    table = read_table(saved('{"a": 1}\n\n{"b": 2}\n', "a.jsonl"), numbered=True)
    assert (table.index.name, list(table.index)) == ("line", [1, 3])


def test_a_key_that_first_appears_late_keeps_its_type(saved):
    rows = [{"a": 1}] * 20_000 + [{"a": 2, "big": 2**60 + 1, "note": "x"}]
    table = read_table(saved("\n".join(map(json.dumps, rows)), "a.jsonl"))
    assert table.dtypes.astype(str).tolist() == ["int64", "Int64", "str"]
    assert table["big"].iloc[-1] == 2**60 + 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "\n \n", "empty"),
        ("a.csv", "a,b\n", "no rows"),
        ("a.csv", "a,b\n1,x\n2,y,z\n", "row 3: the row has 3 cells"),
        ("a.csv", "id,text\n1,fever, cough, rash, pain\n2,a, b, c, d\n", "row 2: the row has 5"),
        ("a.csv", "a,b,c\n1,x,y\n2,y\n", "row 3: the row has 2 cells"),
        ("a.csv", 'a,b\n1,x\n2,"open\n3,z\n', "row 3: a quoted cell"),
        ("a.csv", 'a,b\n1,"open\n2,"x" y\n3,z\n', "row 2: a quoted cell"),
        ("a.csv", 'sep=;\na;b\n1;"open\n', "row 3: a quoted cell"),
        ("a.csv", "a,b, a\n1,2,3\n", 'columns 1 and 3 are both named "a"'),
        ("a.csv", "a,,c\n1,2,3\n", "column 2 holds data but has no name"),
        ("a.csv", "t1,fever\nt2,cough\n", "row 1: this looks like data"),
        ("a.csv", "a,b;c\nx,y;z\n", "commas or by semicolons"),
        ("a.csv", b"a,b\n1,\x00\n", "this is binary"),
        ("a.csv", '{"a": 1}\n', "end in .jsonl"),
        ("a.csv", b"PK\x03\x04", "end in .xlsx"),
        ("a.xlsx", "a,b\n1,2\n", "this is plain text"),
        ("a.xlsx", b"PK\x03\x04 cut short", "damaged"),
        ("a.parquet", b"PAR1 cut short", "damaged"),
        ("a.docx", "a,b\n1,2\n", "not read"),
        ("a.jsonl", '{"a": 1}\n{"a": \n', "line 2"),
        ("a.jsonl", "[1]\n", "not an object"),
        ("a.jsonl", '{"a": 1, "a": 2}\n', '"a" appears twice'),
    ],
)
def test_a_broken_file_is_refused_with_the_place(saved, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_table(saved(content, name))


def test_a_missing_file_names_its_neighbour(saved):
    with pytest.raises(InputError, match=r'Did you mean "cases\.csv"'):
        read_table(saved(TEXT, "cases.csv").with_name("case.csv"))


@pytest.mark.parametrize("limit", ["FILE_BYTES", "ROWS", "COLUMNS", "CELLS"])
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.jsonl", "a.parquet"])
def test_limits(tmp_path, monkeypatch, name, limit):
    CLEAN.to_csv(tmp_path / "a.csv", index=False)
    workbook(tmp_path / "a.xlsx", Cases=[list("abc"), [1, 2, 3], [4, 5, 6], [7, 8, 9]])
    CLEAN.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    CLEAN.to_parquet(tmp_path / "a.parquet")
    monkeypatch.setattr(_limits, limit, 2)
    with pytest.raises(InputError, match="over the limit"):
        read_table(tmp_path / name)


def test_a_zip_bomb_is_refused_unopened(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(21_000_000))
    with pytest.raises(InputError, match="100 times its size"):
        read_table(tmp_path / "a.xlsx")


def test_a_sheet_is_chosen_only_when_there_is_no_doubt(tmp_path):
    path, rows = tmp_path / "a.xlsx", [["a", "b"], [1, 2]]
    workbook(path, Notes=[["Read this"], ["and this"]], Cases=rows, Empty=[])
    assert read_table(path).to_dict("list") == {"a": [1], "b": [2]}
    workbook(path, Pilot=rows, Main=[["c"], [3]])
    assert read_table(path, sheet="main").to_dict("list") == {"c": [3]}
    with pytest.raises(InputError, match='"Pilot", "Main"'):
        read_table(path)
    with pytest.raises(InputError, match='Did you mean "Main"'):
        read_table(path, sheet="Mian")


def test_a_workbook_reads_as_it_is_displayed(tmp_path):
    path = tmp_path / "a.xlsx"
    book = workbook(path, Cases=[["Title"], ["id", "answer"], [7, "Urgent"], [8]])
    sheet = book["Cases"]
    sheet["A3"].number_format = sheet["A4"].number_format = "000"
    sheet.merge_cells("A1:B1")
    sheet.merge_cells("B3:B4")
    book.save(path)
    assert read_table(path).to_dict("list") == {"id": ["007", "008"], "answer": ["Urgent"] * 2}


def test_a_formula_without_a_result_is_not_a_blank(tmp_path):
    workbook(tmp_path / "a.xlsx", Cases=[["a", "b"], [1, "=A2+1"]])
    with pytest.raises(InputError, match="cell B2"):
        read_table(tmp_path / "a.xlsx")


def test_find_column():
    frame = pd.DataFrame(columns=["Case ID", "n", "N", "age_years", "Age Years"])
    assert [find_column(frame, name) for name in ("case_id", "N", "id")] == ["Case ID", "N", None]
    with pytest.raises(InputError, match="could both be"):
        find_column(frame, "ageyears")


def test_an_accent_typed_two_ways_is_one_group(tmp_path):
    (tmp_path / "t.csv").write_text("id,group\na,M\u00e9tis\nb,Me\u0301tis\nc,\n", "utf-8")
    assert read_table(tmp_path / "t.csv")["group"].value_counts().to_dict() == {"Métis": 2}


@pytest.mark.parametrize("kind", ["string", "large_string"])
def test_text_is_tidied_in_every_part_of_a_long_parquet_file(tmp_path, kind):

    names = pa.array(["José"] * 9000 + ["Jose\u0301", " ", None], kind)
    pq.write_table(pa.table({"id": range(len(names)), "name": names}), tmp_path / "long.parquet")
    read = read_table(tmp_path / "long.parquet")["name"]
    assert read.fillna("missing").tolist() == ["José"] * 9001 + ["missing"] * 2
