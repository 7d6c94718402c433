import pytest
from sales_cases import DATA

from sales_pipeline.config import read_config
from sales_pipeline.errors import RefusedError

SETTINGS = {
    "min_price": "10.0",
    "max_quantity": "100",
    "required_fields": "[product, price, quantity]",
    "product_prefix": "Halal",
    "max_decimals": "2",
}


def as_yaml(**changes):
    settings = {**SETTINGS, **changes}
    return "".join(f"{key}: {value}\n" for key, value in settings.items() if value is not None)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "config.yaml").write_text(text, encoding)
        return read_config(tmp_path / "config.yaml")

    return read


def test_the_project_has_the_documented_rules(rules):
    assert read_config(DATA / "config.yaml") == rules()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(read, rules, encoding):
    assert read(as_yaml().replace("\n", "\r\n"), encoding) == rules()


def test_the_least_demanding_rules_are_allowed(read, rules):
    text = as_yaml(
        min_price=0, max_quantity=1, required_fields=[], product_prefix="''", max_decimals=0
    )

    assert read(text) == rules(
        min_price=0, max_quantity=1, required_fields=[], product_prefix="", max_decimals=0
    )


@pytest.mark.parametrize("key", SETTINGS)
def test_a_missing_key_is_named(read, key):
    with pytest.raises(RefusedError, match=f"config.yaml: {key} is missing"):
        read(as_yaml(**{key: None}))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *[("min_price", value) for value in ("ten", "'10'", "yes", ".nan", "-.inf", "", "9" * 400)],
        *[("max_quantity", value) for value in ("0", "1.5", "true")],
        *[("required_fields", value) for value in ("product", "[1]", "[' ']", "{a: b}")],
        *[("product_prefix", value) for value in ("7", "no", "")],
        *[("max_decimals", value) for value in ("-1", "2.5", "off")],
    ],
    ids=lambda text: text[:20],
)
def test_an_ill_typed_key_is_named(read, key, value):
    with pytest.raises(RefusedError, match=f"{key} must be"):
        read(as_yaml(**{key: value}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (as_yaml(min_price=None, min_prize=10), "'min_prize'; did you mean min_price"),
        (as_yaml(MIN_PRICE=10), "'MIN_PRICE'; did you mean min_price"),
        (as_yaml(colour="red"), "'colour'; remove it"),
        (as_yaml() + "max_decimals: 3\n", "max_decimals is set 2 times"),
        ("", "line for min_price"),
        ("- a list", "line for min_price"),
        ("min_price: [1", "(?s)not valid YAML.*line 1"),
        ("min_price: !!python/name:os.getcwd", "not valid YAML"),
    ],
    ids=["misspelt", "capitals", "unknown", "twice", "empty", "list", "syntax", "code"],
)
def test_a_wrong_file_is_refused(read, text, message):
    with pytest.raises(RefusedError, match=message):
        read(text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(RefusedError, match=r"Cannot read .*absent\.yaml"):
        read_config(tmp_path / "absent.yaml")
