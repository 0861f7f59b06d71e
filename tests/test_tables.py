import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import linlearn as ll

CLEAN = "size,rooms,price\n1200.5,3,10.25\n-0.5,4,20\n7,5,30.5\n"
ROWS = CLEAN.split("\n", 1)[1]
X, Y = [[1200.5, 3], [-0.5, 4], [7, 5]], [10.25, 20, 30.5]


@pytest.fixture
def load(tmp_path):
    def load(text, *args, **options):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return ll.datasets.load_table(tmp_path / "t.csv", *args, **options)

    return load


SAME_TABLE = {
    "clean": CLEAN,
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
}


@pytest.mark.parametrize("target", [-1, "Price"])
@pytest.mark.parametrize("form", SAME_TABLE)
def test_the_same_table_however_it_was_saved(load, form, target):
    table = load(SAME_TABLE[form], target)
    assert (table.X.tolist(), table.y.tolist()) == (X, Y)
    assert (table.feature_names, table.target_names) == (["size", "rooms"], ["price"])


@pytest.mark.parametrize(
    "text", [ROWS, "Flats\n\n" + ROWS, ROWS.replace(",", " ").replace(".", ",")]
)
def test_no_header(load, text):
    table = load(text)
    assert (table.X.tolist(), table.y.tolist(), table.feature_names) == (X, Y, None)


@given(
    st.sampled_from(",;\t "), st.booleans(), st.booleans(), st.integers(2, 150), st.integers(2, 6)
)
def test_what_pandas_writes_comes_back(tmp_path_factory, sep, comma, header, n, d):
    frame = pd.DataFrame(np.random.default_rng(n).normal(size=(n, d)) * 1e3).add_prefix("c")
    path = tmp_path_factory.getbasetemp() / "written.csv"
    frame.to_csv(path, sep=sep, decimal=".,"[comma], header=header, index=header and sep != " ")
    table = ll.datasets.load_table(path)
    assert_allclose(np.c_[table.X, table.y], frame, rtol=1e-12)


def test_targets_features_and_labels(load):
    table = load(CLEAN, ["price", 0])
    assert (table.feature_names, table.y[0].tolist()) == (["rooms"], [10.25, 1200.5])
    assert load(CLEAN, None, features=["price"]).X[:, 0].tolist() == Y
    assert load("1.5,2,cat\n2.5,3,None\n1,1,m²\n").y.tolist() == ["cat", "None", "m²"]
    assert load("a,b\n1,TRUE\n\n2,FALSE\n").y.tolist() == [1, 0]
    assert load("a,b\n1,2\n?,3\n4,\n5,6\n", drop_missing=True).y.tolist() == [2, 6]


def test_a_model_matches_two_files_columns_by_name(load):
    model = ll.LinearRegression().fit((table := load(CLEAN)).X, table.y)
    assert str(model.scorer_).startswith("price = ") and "·rooms" in str(model)
    assert_allclose(model.predict(load("Rooms,size\n4,-0.5\n5,7\n", None).X), Y[1:])


def test_columns_of_words_or_of_nothing_are_left_out_by_name(load):
    with pytest.warns(UserWarning, match="Column '(note|later)'.*left out"):
        table = load("note,a,later,b\nok,1,,2\n,3,,4\n")
    assert (table.X.tolist(), list(table.skipped)) == ([[1], [3]], ["note", "later"])


def test_a_bad_cell_far_down_a_long_file(load):
    with pytest.raises(ValueError, match=r"line 300002\), column 'b' has 'x'"):
        load("a;b\n" + "1,5;2,125\n" * 300_000 + "1;x\n")


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (
            CLEAN.replace(",4,", ",,"),
            {},
            r"Row 2 \(line 3\), column 'rooms' is empty.*drop_missing",
        ),
        (CLEAN.replace("1200.5", "12 m"), {}, r"line 2\), column 'size' has '12 m'"),
        (CLEAN.replace("10.25", "inf"), {}, r"line 2\), column 'price' has 'inf'"),
        (CLEAN.replace("10.25", "ten"), {"drop_missing": True}, "column 'price' has 'ten'"),
        (ROWS.replace("1200.5", "?"), {}, r"line 1\), column '0' has '\?'"),
        (ROWS.replace("1200.5,3", ","), {}, r"line 1\), column '0' is empty"),
        (CLEAN.replace("1200.5", "10²"), {}, "has '10²'"),
        ("a,b\n1,$5\n2,$6\n", {}, r"'b' holds text, such as '\$5'"),
        ("a,b,c\n2020-01-31,1,2\n", {}, "'a' holds text.*features="),
        ("a,b,c\nx,1,2\n", {"features": "a"}, "'a' holds text, such as 'x' at line 2"),
        ("a,b\nx,1\ny,2\n", {}, "X needs a column of numbers"),
        (CLEAN + "1,2,3,4\n", {}, "line 5 has more cells"),
        (CLEAN + ROWS * 50 + "1,2,3,4\n", {}, "line 155"),
        (",a,b\n0,1,2\n1,3,4\nTotal,4,6\n", {}, "line 4, 'Total', sums up"),
        ("town,a,b\nx,1,2\ny,3,4\nTotal,4,6\n", {}, "line 4, 'Total', sums up"),
        ("1,,cat\n2,3,dog\n4,5,cat\n", {}, r"line 1\), column '1' is empty"),
        ("a;b\n1,234;1\n2,345;2\n", {}, "'1,234'.*decimal="),
        ("a;b\n1.234;1\n2.345;2\n", {}, "'1.234'.*decimal="),
        ("0,1,2\n0.5,1.5,2.5\n", {}, "header=True or header=False"),
        ("".join(f"{k},{k}.5,7\n" for k in range(6)), {}, "saved index.*features="),
        (CLEAN, {"target": "cost"}, "no columns called 'cost'. Its columns are size, rooms, price"),
        ("a,a,b\n1,2,3\n", {"target": "a"}, "2 columns called 'a'"),
        ("", {}, "no rows"),
        ("a,b\n", {}, "no rows"),
        (b"PK\3\4", {}, "save it as CSV"),
    ],
)
def test_a_problem_is_named(load, text, options, cause):
    with pytest.raises(ValueError, match=cause):
        load(text, **options)


def test_the_named_argument_settles_it(load):
    for decimal, value in ((",", 1.234), (".", 1234)):
        assert load("a;b\n1,234;1\n", decimal=decimal).X.item() == value
    assert [len(load("0,1,2\n0.5,1.5,2.5\n", header=header)) for header in (True, False)] == [1, 2]
    assert load("цена,b\n1,2\n".encode("cp1251"), encoding="cp1251").feature_names == ["цена"]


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


def test_auto_names_its_missing_cells(data):
    path = data / "tables" / "Auto.csv"
    with pytest.raises(ValueError, match=r"line 34\), column 'horsepower' has '\?'"):
        ll.datasets.load_table(path, "mpg")
    table = ll.datasets.load_table(path, "mpg", features=["horsepower"], drop_missing=True)
    assert_array_equal(table.X[:, 0], pd.read_csv(path, na_values="?").horsepower.dropna())
