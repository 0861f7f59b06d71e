import io
import re
import warnings
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import linlearn as ll
from linlearn.datasets import tables
from linlearn.datasets.table_files import read_table

CLEAN = "size,rooms,price\n1200.5,3,10.25\n-0.5,4,20\n7,5,30.5\n"
ROWS = CLEAN.split("\n", 1)[1]
X, Y = [[1200.5, 3], [-0.5, 4], [7, 5]], [10.25, 20, 30.5]


@pytest.fixture(params=["from the file", "from its text"])
def load(tmp_path, request, monkeypatch):
    """pandas gets the file itself if it needs no cleaning. The cleaned text must give the same."""
    if request.param == "from its text":
        monkeypatch.setattr(tables, "read_table", lambda *x: read_table(*x)._replace(file=None))

    def load(text, *args, **options):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return ll.datasets.load_table(tmp_path / "t.csv", *args, **options)

    return load


SAME_TABLE = {
    "clean": CLEAN,
    "a title that opens a quote": '5" pipes,"new\n' + CLEAN,
    "empty lines on top, from an old Mac": ("\n\n" + CLEAN).replace("\n", "\r"),
    "empty lines on top, from Windows": ("\n\nPrices\n\n" + CLEAN).replace("\n", "\r\n"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": "  " + CLEAN.replace(",", "   ").replace("\n", " \n "),
    "a space after commas": CLEAN.replace(",", ", "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and thousands": CLEAN.replace(",", ";")
    .replace(".", ",")
    .replace("1200", "1.200"),
    "quoted decimal commas": 'size,rooms,price\n"1200,5",3,"10,25"\n"-0,5",4,20\n7,5,"30,5"\n',
    "quoted thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "a byte-order mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": ("Größe 2024\n" + CLEAN).encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "a title": 'Flats, "old town\nYear,2024,\n\n' + CLEAN,
    "a padded title": "Price,,\n" + CLEAN,
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "units": CLEAN.replace("price\n", "price\nm2,count,EUR\n"),
    "no units": CLEAN.replace("price\n", "price\n-,-,-\n"),
    "group names": "flat,,market\n" + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "an empty column": CLEAN.replace(",", ",,"),
    "a saved index": ",size,rooms,price\n8,1200.5,3,10.25\n2,-0.5,4,20\n5,7,5,30.5\n",
    "an index saved twice": pd.read_csv(io.StringIO(CLEAN))
    .reset_index(names="Unnamed: 0")
    .to_csv(),
    "a named index": "Id,size,rooms,price\n1,1200.5,3,10.25\n2,-0.5,4,20\n3,7,5,30.5\n",
    "R's row names": '"size" "rooms" "price"\n"a" 1200.5 3 10.25\n"b" -0.5 4 20\n"c" 7 5 30.5\n',
    "NumPy's header": "# " + CLEAN.replace(",", " "),
    "French": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1\u202f200"),
    "full-width digits": CLEAN.replace("1200.5", "１２００．５"),
    "a typographic minus": CLEAN.replace("-", "−"),
    "currency signs": CLEAN.replace("10.25", "$10.25").replace(",20", ",$20"),
    "a comment above": "# made 2020-01-01, v 2, final\n" + CLEAN,
    "a fence": f"```csv\n{CLEAN}```\n",
    "Markdown": "|"
    + CLEAN.replace("price\n", "price\n---,---,---\n").replace(",", "|").replace("\n", "|\n|"),
    "totals": CLEAN + "Total,12,60.75\n",
    "a note below": CLEAN + "\nSource: an estate agent\n# end, 2020\n",
    "a row with no target": CLEAN + "1,2,NA\n",
    "IDs": "RowNumber,flat_id,size,rooms,OwnerId,price\n"
    "1,8423,1200.5,3,a,10.25\n2,9107,-0.5,4,b,20\n3,8511,7,5,c,30.5\n",
}


def columns_of(table):
    return table.X.astype(object).where(table.X.notna(), None).to_dict("list")


@pytest.mark.filterwarnings("ignore:Left out of")
@pytest.mark.parametrize("target", [-1, "Price"])
@pytest.mark.parametrize("form", SAME_TABLE)
def test_the_same_table_however_it_was_saved(load, form, target):
    table = load(SAME_TABLE[form], target)
    assert (table.X.to_numpy().tolist(), table.y.tolist()) == (X, Y)
    assert (table.feature_names, table.target_names) == (["size", "rooms"], ["price"])
    assert list(table.X) == table.feature_names


@pytest.mark.parametrize(
    ("form", "skipped", "warns"),
    [
        ("clean", [], False),
        ("blank rows", [], False),
        ("a title", ["line 1", "line 2"], False),
        ("units", ["line 2"], False),
        ("a comment above", ["line 1"], False),
        ("a saved index", ["unnamed column 0"], False),
        ("a named index", ["Id"], True),
        ("IDs", ["RowNumber", "flat_id", "OwnerId"], True),
        ("totals", ["line 5"], True),
        ("a note below", ["line 6", "line 7"], True),
        ("a row with no target", ["line 5"], True),
    ],
)
def test_all_that_is_left_out_is_named(load, form, skipped, warns):
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert list(load(SAME_TABLE[form]).skipped) == skipped
    assert [skipped[0] in str(each.message) for each in caught] == [True] * warns


@pytest.mark.parametrize(
    "text", [ROWS, "Flats\n\n" + ROWS, "Flats,,\n" + ROWS, ROWS.replace(",", " ").replace(".", ",")]
)
def test_no_header(load, text):
    table = load(text)
    assert (table.X.to_numpy().tolist(), table.y.tolist(), table.feature_names) == (X, Y, None)


@given(
    st.sampled_from(",;\t "), st.booleans(), st.booleans(), st.integers(2, 150), st.integers(2, 6)
)
def test_what_pandas_writes_comes_back(tmp_path_factory, sep, comma, header, n, d):
    frame = pd.DataFrame(np.random.default_rng(n).normal(size=(n, d)) * 1e3).add_prefix("c")
    path = tmp_path_factory.getbasetemp() / "written.csv"
    frame.to_csv(path, sep=sep, decimal=".,"[comma], header=header, index=header and sep != " ")
    table = ll.datasets.load_table(path)
    assert_allclose(np.c_[table.X, table.y], frame, rtol=1e-12)


@given(
    st.sampled_from(",;\t|"),
    st.sampled_from(["", "NA", "?", "NaN"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.booleans(),
    st.integers(12, 150),
)
def test_words_and_gaps_come_back(tmp_path_factory, sep, mark, encoding, index, n):
    rng = np.random.default_rng(n)
    levels = np.array(["São Paulo", "Köln, Süd", 'the "old" town', "None", "a;b", None], object)
    frame = pd.DataFrame(
        {
            "town": rng.choice(levels, n),
            "size": np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n).round(2)),
            "sold": rng.choice(np.array([True, False, None]), n),
            "label": rng.choice(["+", "-"], n),
        }
    ).sample(frac=1, axis=1, random_state=n)
    path = tmp_path_factory.getbasetemp() / "words.csv"
    frame.to_csv(path, sep=sep, na_rep=mark, encoding=encoding, index=index)
    table = ll.datasets.load_table(path, "label")
    assert table.y.tolist() == frame.pop("label").tolist()
    assert columns_of(table) == columns_of(ll.datasets.Dataset(frame, None))


def test_targets_features_and_labels(load):
    table = load(CLEAN, ["price", 0])
    assert (table.feature_names, table.y[0].tolist()) == (["rooms"], [10.25, 1200.5])
    assert load(CLEAN, None, features=["price"]).X["price"].tolist() == Y
    assert load("1.5,2,cat\n2.5,3,None\n1,1,m²\n").y.tolist() == ["cat", "None", "m²"]
    assert load("a,b\n1,TRUE\n\n2,FALSE\n").y.tolist() == [True, False]
    assert load("a,b\n5%,1\n12.5 %,2\n").X["a"].tolist() == [0.05, 0.125]
    assert load("a,b\n1,São Paulo\n2,Sa\u0303o\xa0Paulo\n").labels == ["São Paulo"]
    assert load("1.5,lo.\n2.5,hi.\n").y.tolist() == ["lo", "hi"]
    assert load("id,x,y\n8,5.5,0\n9,3.1,1\n", features=["id", "x"]).feature_names == ["id", "x"]


def test_gaps_stay_unless_their_rows_are_to_be_dropped(load):
    text = "a,b,y\n1,u,2\n?,v,3\n4,,4\n5,u,6\n"
    assert columns_of(load(text)) == {"a": [1, None, 4, 5], "b": ["u", "v", None, "u"]}
    table = load(text, drop_missing=True)
    assert (table.y.tolist(), list(table.skipped)) == ([2, 6], ["line 3", "line 4"])
    assert load(text, features="a", drop_missing=True).y.tolist() == [2, 4, 6]
    assert columns_of(load("1,,cat\n2,3,dog\n4,5,cat\n")) == {0: [1, 2, 4], 1: [None, 3, 5]}
    assert load(ROWS.replace("1200.5,3", ",")).y.tolist() == Y
    assert load("a,b,y\n,,-\n1,u,+\n2,v,-\n").y.tolist() == ["-", "+", "-"]


def test_a_mark_is_a_gap_only_where_it_cannot_be_a_level(load):
    assert load("x,class\n1,+\n2,-\n3,+\n4,-\n").labels == ["+", "-"]
    regions = "x,region\n1,EU\n2,NA\n3,AS\n"
    assert load(regions).y.tolist() == ["EU", "NA", "AS"]
    with pytest.warns(UserWarning, match="line 3: Its target is missing"):
        assert load(regions, missing="NA").y.tolist() == ["EU", "AS"]
    sexes = "sex,x,y\nmale,-,1\nNA,-999,2\nfemale,3,3\n"
    assert columns_of(load(sexes)) == {"sex": ["male", None, "female"], "x": [None, -999, 3]}
    assert columns_of(load(sexes, missing=["-", -999])) == {
        "sex": ["male", "NA", "female"],
        "x": [None, None, 3],
    }


def test_a_table_of_words_alone(load):
    rows = "sunny,hot,no\nrain,mild,yes\nsunny,mild,yes\n"
    assert columns_of(load("sky,air,play\n" + rows))["sky"] == ["sunny", "rain", "sunny"]
    assert columns_of(load(rows, header=False))[0] == ["sunny", "rain", "sunny"]
    assert columns_of(load(rows + "rain,hot,no\n"))[0] == ["sunny", "rain", "sunny", "rain"]
    assert load(",sky,play\n0,sunny,no\n1,rain,yes\n").y.tolist() == ["no", "yes"]
    assert load('a,t,y\n1,"x\ny",2\n3,"z,\n""z""",4\n').X["t"].tolist() == ["x y", 'z, "z"']
    reviews = load("text,label\nI gave it 5 stars,good\ndull,bad\nnot for me at all,bad\n")
    assert reviews.y.tolist() == ["good", "bad", "bad"]


def test_numbers_can_be_declared_categories(load):
    table = load("kids,origin,y\n0,1,1\n1,3,2\n3+,2,3\n0,3,5\n", categories=["kids", "origin"])
    names = ll.LinearRegression().fit(table.X, table.y).scorer_.feature_names
    assert names == ("kids=1", "origin=2", "kids=3+", "origin=3")


def test_codes_among_numbers_are_text(load):
    tickets = [str(3000 + 7 * k) if k % 4 else f"PC {k}" for k in range(120)]
    table = load("ticket,y\n" + "".join(f"{x},{len(x)}\n" for x in tickets))
    assert table.X["ticket"].tolist() == tickets


def test_a_count_that_is_a_real_x_stays(load):
    rows = "".join(f"{k},{k % 7}.5,{k * k}\n" for k in range(1, 40))
    assert load("day,rain,sales\n" + rows).feature_names == ["day", "rain"]
    assert load("store_id,y\nnorth,1\nsouth,2\nnorth,3\n").feature_names == ["store_id"]
    assert load("NO,y\n0.5,1\n0.25,2\n").feature_names == ["NO"]
    with pytest.raises(ValueError, match=r"'patient' may be an ID.*features="):
        load("patient,rain,sales\n" + rows)


def test_a_model_predicts_a_test_file_that_has_no_target(load):
    with pytest.warns(UserWarning, match="It is an ID"):
        train = load("id,age,smoker,cost\n7,20,yes,30\n3,30,no,4\n9,40,yes,34\n1,50,no,8\n")
        test = load("Smoker,id,Age\nno,11,40\nyes,12,\n", None)
    model = ll.LinearRegression().fit(train.X, train.y)
    assert str(model.scorer_).startswith("cost = 0.2·age + 28·smoker=yes − 2")
    assert_allclose(model.predict(test.X), [6, 33])
    assert model.predict(test.X.iloc[0]) == pytest.approx(6)
    assert test.y is None and len(test.take([1])) == 1


def test_columns_that_are_swapped_in_place_lose_their_names():
    crops = ll.datasets.load_crops()
    crops.X[:, [0, 1]] = crops.X[:, [1, 0]]
    assert ll.LinearRegression().fit(crops.X, crops.y).scorer_.feature_names is None


def test_a_spreadsheet_is_read_as_its_csv_is(load, tmp_path):
    frame = pd.DataFrame({"town": ["Köln, Süd", None, "Ulm"], "size": [1.234, None, 7], "y": Y})
    with pd.ExcelWriter(path := tmp_path / "book.XLSX", "openpyxl") as book:
        frame.to_excel(book, startrow=2, startcol=1)
        book.sheets["Sheet1"]["A1"] = "Flats"
        frame.to_excel(book, sheet_name="old")
    table = ll.datasets.load_table(path)
    assert columns_of(table) == columns_of(load(frame.to_csv()))
    assert list(table.skipped) == ["sheet old", "line 1", "unnamed column 1"]
    path.write_bytes(path.read_bytes()[:-99])
    with pytest.raises(ValueError, match="not a whole"):
        ll.datasets.load_table(path)


def test_a_bad_cell_far_down_a_long_file(load):
    rows = "a;b\n" + "1,5;2,125\n1,5;3,125\n" * 150_000
    with pytest.raises(ValueError, match="line 300002, column 'b' has 'x'"):
        load(rows + "1;x\n")
    assert load(rows + "1;1.000,5\n").y[[0, -1]].tolist() == [2.125, 1000.5]


def test_a_file_that_is_long_enough_to_be_read_on_several_cores(load):
    rows = [f"{k % 5},{'uv'[k % 2] * 60},{k}.5" for k in range(80_000)]
    table = load("\r\n".join(["Prices", "a,word,b", *rows]))
    assert table.y.tolist() == [k + 0.5 for k in range(80_000)]
    assert table.X.word.nunique() == 2
    rows[40_000] += ",9"
    with pytest.raises(ValueError, match="line 40002 has more cells"):
        load("\n".join(["a,word,b", *rows]))


def test_a_header_that_starts_with_an_empty_cell_is_no_row_of_words(load):
    with pytest.raises(ValueError, match="no rows of data"):
        load(",age,sex,cost\n")
    table = load(",sky,play\nmon,sun,yes\ntue,rain,no\nwed,sun,yes\n")
    assert table.X.to_dict("list") == {"sky": ["sun", "rain", "sun"]}
    assert table.y.tolist() == ["yes", "no", "yes"]


def test_infinity_is_named_when_it_is_fitted(load):
    table = load(CLEAN.replace("-0.5", "inf"))
    with pytest.raises(ValueError, match="'size' contains infinity at row 1"):
        ll.LinearRegression().fit(table.X, table.y)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (CLEAN.replace("1200.5", "12 m"), {}, "line 2, column 'size' has '12 m'"),
        (CLEAN.replace("10.25", "ten"), {"drop_missing": True}, "column 'price' has 'ten'"),
        (CLEAN.replace("1200.5", "10²"), {}, "has '10²'"),
        (CLEAN.replace("-0.5", '"0,5"'), {}, "line 3, column 'size' has '0,5'"),
        ("conc,label\n<0.1,well\n<0.1,well\n0.6,ill\n0.2,well\n", {}, "line 2.*'conc' has '<0.1'"),
        (
            "conc,label\nlow,well\n0.6,ill\n0.2,well\n",
            {},
            "line 2.*has 'low'.*missing=.*categories=",
        ),
        ("size,price\n50,120,000\n60,150,000\n", {}, "line 2 has more cells"),
        ("size,price,\n50,120,000\n60,150,000\n", {}, "line 2 has more cells"),
        ("a,b,c\n10,5,9,1\n20,7,4,0\n40,1,3,1\n", {}, "line 2 has more cells"),
        (CLEAN + "1,2,3,4\n", {}, "line 5 has more cells"),
        (CLEAN + ROWS * 50 + "1,2,3,4\n", {}, "line 155 has more cells"),
        (CLEAN.replace("-0.5,", ""), {"target": 0}, "line 3 has fewer cells"),
        (CLEAN.replace("-0.5,", "").replace(",", " "), {}, "line 3 has fewer cells"),
        ("400,450,500,label\n1,2,3,a\n4,5,6,b\n", {}, "line 1.*header=True or header=False"),
        ("400,450,500\n0.1,0.2,1\n0.4,0.5,0\n", {}, "header="),
        ("0,1,label\n0.5,1.5,a\n2.5,0.1,a\n", {}, "header="),
        ("town,2019,2020\nUlm,5,1\nBonn,2,3\n", {}, "header="),
        ("0,1,2\n0.5,1.5,2.5\n", {}, "header=True or header=False"),
        ("a;b\n1,234;1\n2,345;2\n", {}, "'1,234'.*decimal="),
        ("a;b\n1.234;1\n2.345;2\n", {}, "'1.234'.*decimal="),
        ("a\tb\n1.200\t1\n950\t2\n12.000\t3\n", {}, "'1.200'.*decimal="),
        (CLEAN, {"encoding": "nonsense"}, "unknown encoding: nonsense"),
        ("Größe,y\n1,2\n".encode() + b"\xff,3\n", {"encoding": "utf-8"}, "byte 0xff.*encoding="),
        (CLEAN.encode("utf-16-le"), {}, "encoding="),
        ("".join(f"{k},{k}.5,{k % 2}\n" for k in range(6)), {}, "may be an ID.*features="),
        ("".join(f"{k % 3},0.5,{k * k}\n" for k in range(30)), {}, "target=0"),
        ("label,a,b\n" + "5,1,0\n3,2,0\n" * 15, {}, "target=0"),
        ("% Iris\n@RELATION iris\n@ATTRIBUTE a REAL\n@DATA\n5.1,x\n", {}, "ARFF.*loadarff"),
        ("+1 1:0.7 2:1 \n-1 1:0.5 3:-1\n", {}, "LIBSVM.*load_svmlight_file"),
        (CLEAN, {"target": "cost"}, "no columns called 'cost'.*size, rooms, price.*target=None"),
        ("a,b\n1,\n2,\n", {}, "target=None"),
        ("a,a,b\n1,2,3\n", {"target": "a"}, "2 columns called 'a'"),
        ("id,y\n5,1\n9,2\n", {}, "X needs a column"),
        ("y\n5\n9\n", {}, "X needs a column"),
        ("", {}, "no rows"),
        ("a,b\n", {}, "no rows"),
        ("a,b", {}, "no rows"),
        (",,\n", {}, "no rows"),
        (b"PK\3\4", {}, "save it as CSV"),
    ],
)
def test_a_problem_is_named(load, text, options, cause):
    with pytest.raises(ValueError, match=cause):
        load(text, **options)


@pytest.mark.parametrize(
    "text",
    [
        "g,a,b\nx,3,5\ny,5,9\nAll,8,14\n",
        "g,a,b\n1,3,5\n2,5,9\n,8,14\n",
        ",a,b\n0,3,5\n1,5,9\nTotal,8,14\n",
    ],
)
def test_totals_are_no_sample(load, text):
    with pytest.warns(UserWarning, match="line 4: It is a total"):
        assert load(text).y.tolist() == [5, 9]
    assert len(load("g,b\nAll,5\nsome,9\nAll,14\n")) == 3


def lines(text):
    return text.replace("/", "\n") + "\n"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text",
    [
        "order,qty,price/" + "/".join(f"#{1001 + k},{k % 7},{3 * k % 11}" for k in range(500)),
        "colour,a,y/#ff0000,1,2/#00ff00,3,5/#abcdef,2,2",
        "quality,size,price/Good,50,100/Poor,60,90/Average,55,105",
        "a,y/1,1/2,2/,3",
        "a,b,y/1,2,3/2,4,6/3,6,9",
        "name,a,y/p,1,2/q,2,4/r,3,6",
        "brand,a,y/Total,1,2/Shell,2,4/Total,3,6",
        "film,a,y/Up,1,2/Total Recall,5,4/Heat,3,6",
        "x,y/0,1/1,1/2,2/3,4/4,8/5,16/6,32",
    ],
    ids=lambda text: text[:30],
)
def test_a_row_with_the_shape_of_data_is_data(load, text):
    expected, table = pd.read_csv(io.StringIO(lines(text))), load(lines(text))
    assert table.y.tolist() == expected.iloc[:, -1].tolist() and not table.skipped


@pytest.mark.parametrize(
    "footer",
    ["Total sales,8,10", "Total,8,10/Median,2,3", "Mean,2.67,3.3/Max,5,6", "Summe,8,10", ",8,10"],
)
def test_a_row_that_adds_up_is_left_out_and_reported(load, footer):
    text = lines(f"name,b,y/p,2,3/q,5,6/r,1,1/{footer}")
    with pytest.warns(UserWarning, match="line 5: It is a total"):
        assert load(text).y.tolist() == [3, 6, 1]
        assert load(lines("a,shop,b/3,u,6/5,v,8/1,u,2/9,,16")).y.tolist() == [6, 8, 2]
    assert len(load(text, footer=0)) == 4 + footer.count("/")


@pytest.mark.parametrize("footer", ["Total,80,99", "Total,8,10/Tax,1,2"])
def test_a_row_that_may_be_a_total_is_asked_about(load, footer):
    text, count = lines(f"name,b,y/p,2,3/q,5,6/r,1,1/{footer}"), 1 + footer.count("/")
    with pytest.raises(ValueError, match=f"line 5 could be a total.*footer=0.*footer={count}"):
        load(text)
    with pytest.warns(UserWarning, match="line 5"):
        assert load(text, footer=count).y.tolist() == [3, 6, 1]


@pytest.mark.parametrize(
    ("text", "header", "y"),
    [
        ("outlook,windy,play/sunny,windy,no/rain,calm,yes", True, ["no", "yes"]),
        ("country,2021,2020/A,1.5,2.5/B,2,3", True, [2.5, 3]),
        ("who,smokes,steak/,Response,Response/901,Yes,No/902,No,Yes", 2, ["No", "Yes"]),
        ("who,smokes,steak/,Often,Rare/901,Yes,No/902,No,Yes", 1, ["Rare", "No", "Yes"]),
    ],
)
def test_a_header_never_becomes_a_sample(load, text, header, y):
    with pytest.raises(ValueError, match=f"could be data or names.*header={header}"):
        load(lines(text))
    assert load(lines(text), header=header).y.tolist() == y
    assert load(lines("windy,heat,y/windy,30,1/calm,20,2")).feature_names == ["windy", "heat"]


def test_only_a_column_that_numbers_or_names_the_rows_is_left_out(load):
    rows = "".join(f"{k},{k % 7},{k % 3}\n" for k in range(1, 41) if k != 17)
    for name in ("row.names", "No", "No."):
        with pytest.warns(UserWarning, match="It is an ID"):
            assert load(f"{name},x,y\n{rows}").feature_names == ["x"]
    assert load(lines(",x,y/1990,1,1.5/1995,3,2")).X["column 0"].tolist() == [1990, 1995]
    assert load(lines(",x,y/2024-01-01,1,1.5/2024-01-02,3,2")).X.shape == (2, 2)
    table = load(lines("NO,has_id,y/31,1,5/12,0,6/47,1,7"))
    assert (table.feature_names, table.skipped) == (["NO", "has_id"], {})


@pytest.mark.parametrize(("sep", "before"), [("\t", 0), ("\t", 200), (",", 0)])
def test_stray_quotes_swallow_no_rows(load, sep, before):
    texts = ["plain"] * before + ['"so it begins', "in between", 'a nail of 5"', "the end"]
    table = load(f"text{sep}y\n" + "".join(f"{x}{sep}{k % 3}\n" for k, x in enumerate(texts)))
    assert table.X.text.tolist() == texts


@pytest.fixture
def sheet(tmp_path):
    def sheet(rows, merged=(), hidden=False, **options):
        book = openpyxl.Workbook()
        if hidden:
            book.active.append(["old"])
            book.active.sheet_state, book.active = "hidden", book.create_sheet("new")
        for row in rows:
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        book.save(tmp_path / "book.xlsx")
        return ll.datasets.load_table(tmp_path / "book.xlsx", **options)

    return sheet


def test_a_spreadsheets_cells_keep_their_types(sheet):
    rows = [["a", "b", "zip", "y"], [3.163, "1,5", "01234", 1], [2.5, "2,25", "1234", 2]]
    for options in ({}, {"decimal": ","}, {"hidden": True}):
        expected = {"a": [3.163, 2.5], "b": [1.5, 2.25], "zip": ["01234", "1234"]}
        assert columns_of(table := sheet(rows, **options)) == expected
    assert list(table.skipped) == ["sheet Sheet"]


def test_a_spreadsheets_text_shows_its_own_decimal_mark(sheet):
    assert sheet([["a", "y"], ["120,5", "310.000"], [64, "99.000"]]).y.tolist() == [310_000, 99_000]


def test_a_cover_sheet_is_no_table(sheet):
    with pytest.raises(ValueError, match=r"X needs a column.*first visible sheet"):
        sheet([["Report"], ["See the next sheet"]], hidden=True)


def test_a_merged_value_fills_its_range(sheet):
    rows = [["Shops"], ["town", "a", "y"], ["Ulm", 1, 2], [None, 3, 4], ["Bonn", 5], ["By post"]]
    with pytest.warns(UserWarning, match="line 6: It is a total or a note"):
        table = sheet(rows, merged=["A1:C1", "A3:A4", "B5:C5", "A6:C6"])
    assert (table.X.town.tolist(), table.y.tolist()) == (["Ulm", "Ulm", "Bonn"], [2, 4, 5])


def test_a_formula_needs_its_stored_result(sheet, tmp_path):
    with pytest.raises(ValueError, match=r"cell B2 holds a formula.*save it again"):
        sheet([["a", "b", "y"], [1, "=A2*2", 5], [2, 4, 6]])
    with ZipFile(tmp_path / "book.xlsx") as old, ZipFile(tmp_path / "saved.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>2</v>", old.read(name)))
    assert ll.datasets.load_table(tmp_path / "saved.xlsx").X.b.tolist() == [2, 4]


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("Москва", "cp1251"), ("да", "cp1251"), ("北京", "gbk"), ("男", "gbk"), ("Αθήνα", "cp1253")],
)
def test_another_alphabet_is_never_garbled(load, word, encoding):
    content = f"town,y\n{word},1\n{word},2\n".encode(encoding)
    with pytest.raises(ValueError, match="encoding="):
        load(content)
    assert load(content, encoding=encoding).X.town[0] == word


@pytest.mark.parametrize(
    "word", ["ação", "hyvää", "Größe à 5\xa0€", "«\xa0été\xa0»", "þýða", "m² °C"]
)
def test_western_text_needs_no_encoding(load, word):
    table = load(f"town,y\n{word},1\nUlm,2\n".encode("cp1252"))
    assert table.X.town[0] == word.replace("\xa0", " ")


def test_declared_categories_keep_their_text(load):
    table = load(lines("v,zip,n,y/3.1,007,10,1/3.10,7,2,2/NA,7,2,3"), categories=["v", "zip", "n"])
    assert columns_of(table) == {
        "v": ["3.1", "3.10", None],
        "zip": ["007", "7", "7"],
        "n": [10, 2, 2],
    }


def test_a_matlab_file_is_told_its_reader(tmp_path):
    savemat(tmp_path / "ex3.mat", {"X": np.eye(3)})
    with pytest.raises(ValueError, match=r"scipy\.io\.loadmat"):
        ll.datasets.load_table(tmp_path / "ex3.mat")


def test_the_named_argument_settles_it(load):
    for decimal, value in ((",", 1.234), (".", 1234)):
        assert load("a;b\n1,234;1\n", decimal=decimal).X["a"].item() == value
    assert [len(load("0,1,2\n0.5,1.5,2.5\n", header=header)) for header in (True, False)] == [1, 2]
    assert load("400,450,label\n1,2,a\n4,5,b\n", "label").feature_names == ["400", "450"]
    assert load("цена,b\n1,2\n".encode("cp1251"), encoding="cp1251").feature_names == ["цена"]
    assert load("".join(f"{k % 3},0.5,{k * k}\n" for k in range(30)), -1).y[-1] == 29**2


def test_advertising_gives_the_published_coefficients(data):
    table = ll.datasets.load_table(data / "tables" / "Advertising.csv", target="sales")
    weights = ll.LinearRegression().fit(table.X, table.y).scorer_.weights[0]
    assert_allclose(weights, [2.938889, 0.045765, 0.188530, -0.001037], atol=5e-7)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((f"tables/ex{name}.txt", {"delimiter": ","}) for name in ("1data1", "1data2", "2data1")),
        ("tables/winequality-red.csv", {"delimiter": ";", "skiprows": 1}),
        ("lfd/in.dta", {}),
        ("lfd/features.train", {}),
    ],
)
def test_real_tables_equal_loadtxt(data, name, options):
    table = ll.datasets.load_table(data / name)
    assert_allclose(np.c_[table.X, table.y], np.loadtxt(data / name, **options), rtol=1e-14)


def test_auto_keeps_its_missing_cells(data):
    path = data / "tables" / "Auto.csv"
    expected = pd.read_csv(path, na_values="?").horsepower
    assert_array_equal(ll.datasets.load_table(path, "mpg").X["horsepower"], expected)
    table = ll.datasets.load_table(path, "mpg", features=["horsepower"], drop_missing=True)
    assert_array_equal(table.X["horsepower"], expected.dropna())


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("glass.data", "may be an ID"),
        ("wine.data", "target=0"),
        ("mnist_train_100.csv", "target=0"),
        ("iris.arff", "ARFF"),
        ("heart_scale", "LIBSVM"),
    ],
)
def test_real_files_that_need_a_word_from_the_user(data, name, cause):
    with pytest.raises(ValueError, match=cause):
        ll.datasets.load_table(data / "tables" / name)
