import csv
import io
import random

import pytest

from sales_pipeline.errors import RefusedError
from sales_pipeline.reading import parsers, quoting, records, text
from sales_pipeline.reading.layout import find_layout

COLUMNS = ["product", "price", "quantity"]
HEADER = "product,price,quantity\n"
TEA = "Tea,10,1\n"


@pytest.fixture
def read(tmp_path):
    """Return a file's records as (line, product, price, quantity, surplus)."""

    def read(content):
        path = tmp_path / "sales.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        layout = find_layout(path, COLUMNS)
        frames = records.read_records(layout, COLUMNS) if layout else []
        return [tuple(row) for frame in frames for row in frame.itertuples()]

    return read


@pytest.mark.parametrize(
    ("encoding", "product"),
    [
        *[(name, "Döner عسل") for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")],
        *[("cp1252", name) for name in ("Halal Döner", "Halal Pâté", "Halal Chef\u2019s")],
        ("cp1256", "Halal لحم"),
        ("cp1251", "Halal Плов"),
        ("cp1250", "Halal Kiełbasa"),
        ("gb18030", "Halal 牛肉面"),
    ],
)
def test_encodings(read, encoding, product):
    assert read(f"{HEADER}{product},10,1\n".encode(encoding)) == [(2, product, "10", "1", False)]


def test_a_code_page_whose_first_letters_come_after_many_plain_rows(read):
    rows = read((HEADER + TEA * 6_000 + "Плов,10,1\n" + "Говядина,10,1\n").encode("cp1251"))

    assert rows[-1][1] == "Говядина"


def test_utf8_whose_first_accent_comes_late(read, monkeypatch):
    monkeypatch.setattr(text, "_SAMPLE_BYTES", len(HEADER))

    assert read(f"{HEADER}Crêpe,10,1\n") == [(2, "Crêpe", "10", "1", False)]


def test_a_character_that_the_sample_cuts_in_two_is_still_utf8(read, monkeypatch):
    monkeypatch.setattr(text, "_SAMPLE_BYTES", len(HEADER) + len("Cr") + 1)

    assert read(f"{HEADER}Crêpe,10,1\n") == [(2, "Crêpe", "10", "1", False)]


def test_a_value_may_hold_a_line_that_looks_like_a_row(read):
    assert read(f'{HEADER}"Box\n{TEA}",20,2\n') == [(2, "Box\nTea,10,1", "20", "2", False)]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("product,price,quantity\r\rTea,10,1", 3),
        ("product|price|quantity\r\nTea|10|1\r\n", 2),
        ("sep=§\nproduct§price§quantity\nTea§10§1\n", 3),
        ('Sales, "March\n;;\nproduct;price;quantity\n;;\nTea;10;1\n \n', 5),
        ('"Order\nID", QUANTITY ,Price,"Product"\n7,1,10,Tea\n', 3),
        ('product, price, quantity\n Tea , "10", 1\n', 2),
        (HEADER + "Tea,10,1,, \n", 2),
        ("product,price,quantity,note\nTea,10,1\n", 2),
    ],
    ids=["cr", "bars", "sep", "title", "header", "spaces", "empty-surplus", "short"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content, line):
    assert read(content) == [(line, "Tea", "10", "1", False)]


@pytest.mark.parametrize(
    "content", ["", b"\xff\xfe", "\ufeff\n", ",,\n", "sep=;\n", HEADER, HEADER + ",,\n\n"]
)
def test_a_file_without_rows(read, content):
    assert read(content) == []


def test_a_value_under_a_padded_header_is_surplus(read):
    assert read("product,price,quantity,\nOven,1,299,1\n") == [(2, "Oven", "1", "299", True)]


def test_a_row_with_only_an_ignored_column_is_not_blank(read):
    assert read(f"id,{HEADER}7,,,\n") == [(2, "", "", "", False)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "name,price\n",
            r"missing columns: product, quantity\. Its header has \['name', 'price'\]",
        ),
        (TEA, "It has no header"),
        ("product,price,quantity,Price\n", "line 1: the column price appears more than once"),
        (f'{HEADER}{TEA}"Tea,10,1\n{TEA}', "line 3: a quote is opened and never closed"),
        (f'{HEADER}"Tea,10,1\n{TEA}"Tea",10,1\n', "line 2: a quote"),
        (f'{HEADER}"Tea,10,1\n{TEA}TV 27",10,1\n', "line 2: a quote .* down to line 4"),
        (f'{HEADER}"Tea,,1\n{TEA * 2}TV 27",10,1\n', "line 2: a quote .* down to line 5"),
        ('price;quantity;product\n9,5;1;"\n9,5;2;"\n', "line 2: a quote .* down to line 3"),
        (f'{HEADER}{TEA}Tea,10,"1', "line 3: a quote"),
        (f'{HEADER}Tea, "10\n{TEA}', "line 2: a quote"),
        (f'product,price,quantity,"note\n{TEA}', "line 1: a quote"),
        ((HEADER + TEA * 120_000).encode() + b"\xe9,10,1\n", "line 120002: cannot decode"),
        ((HEADER + TEA).encode("utf-16") + b"T", "line 3: cannot decode it as utf-16"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_file_that_cannot_be_trusted_is_refused(read, content, message):
    with pytest.raises(RefusedError, match=message):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(RefusedError, match=r"no file .*absent\.csv"):
        find_layout(tmp_path / "absent.csv", COLUMNS)


@pytest.mark.parametrize("row", ['"' + TEA * 20, "x" * 200], ids=["open-quote", "one-line"])
def test_a_row_past_the_limit_is_refused(read, monkeypatch, row):
    monkeypatch.setattr(quoting, "MAX_RECORD_BYTES", 100)
    monkeypatch.setattr("sales_pipeline.reading.layout._HEAD_CHARACTERS", 50)

    with pytest.raises(RefusedError, match="line 3: the row is longer than 100 bytes"):
        read(HEADER + TEA + row)


@pytest.mark.parametrize(("seed", "block"), list(enumerate([1, 40, 150, 10_000, 10_000])))
def test_any_block_size_agrees_with_the_csv_module(read, monkeypatch, seed, block):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    monkeypatch.setattr(parsers, "_CELLS_PER_TABLE", 30)
    rng = random.Random(seed)
    cells = ["Tea", "10", "", '"a,b"', '27"', '"a""b"', "\ufeffé"] * 3 + ['"a\n\nb"'] * (seed < 4)
    widths = rng.choices([0, 1, 2, 3, 3, 3, 3, 4], k=40)
    content = HEADER + "".join(",".join(rng.choices(cells, k=width)) + "\n" for width in widths)
    reader, wanted, line = csv.reader(io.StringIO(content)), [], 1
    for row in reader:
        if line > 1 and any(row):
            wanted.append((line, *[*row, "", ""][:3], any(row[3:])))
        line = reader.line_num + 1

    line_end, encoding = ["\r\n", "\n", "\r"][seed % 3], ["utf-8", "utf-16"][seed % 2]
    assert read(content.replace("\n", line_end).encode(encoding)) == wanted
