import pytest

from dag_gate.gate.comments import find_waivers, rewrite_waivers

W = "dag-gate: ignore[rule] why"


def waivers(source, is_python=True):
    return find_waivers(source.encode(), is_python=is_python)


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        (f"a = 1\nb = 2  # {W}\nc = 3\n", [2]),
        (f"a = 1  # noqa: E501  # {W}\n", [1]),
        (f"# {W}\n# and more of the reason\n\na = 1\nb = 2\n", [1, 2, 3, 4]),
        (f"f(  # {W}\n    a=1,\n)\nb = 2\n", [1, 2, 3]),
        (f"f(\n    a=1,\n)  # {W}\nb = 2\n", [1, 2, 3]),
        (f'f(\n    # {W}\n    sql="""\n    select\n    """,\n    b=2,\n)\n', [2, 3, 4, 5]),
        (f'sql = """\nselect\n"""  # {W}\n', [1, 2, 3]),
        (f'sql = """\n-- {W}\nselect\nfrom\n"""\n', [2, 3]),
        (f"# {W}\nwith DAG(\n    'a',\n):\n    task()\n", [1, 2, 3, 4]),
        (f"\ufeff# {W}\r\na = 1\r\nb = 2\r\n", [1, 2]),
        (f"a = (  # {W}\n", [1]),
        (f"a = 1\n# {W}", [2]),
    ],
)
def test_a_waiver_covers_its_line_of_code_and_what_that_opens(source, lines):
    (waiver,) = waivers(source)

    assert list(waiver.covers) == lines


@pytest.mark.parametrize(
    "source",
    [f'a = "# {W}"\n', f'a = "select 1 -- {W}"\n', f'"""\n# {W}\n"""\n', "# dag-gate: ignored\n"],
)
def test_a_mention_is_no_waiver(source):
    assert waivers(source) == []


@pytest.mark.parametrize(
    "comment", ["# %s", "-- %s", "// %s", "{# %s #}", "{#- %s -#}", "/* %s */", "<!-- %s -->"]
)
def test_templates_use_their_own_comments(comment):
    source = f"{comment % W}\nselect 1 {comment % 'dag-gate: ignore[rule]'}\n"

    above, without_reason = waivers(source, is_python=False)

    assert (above.rules, above.has_reason, list(above.covers)) == (("rule",), True, [1, 2])
    assert not without_reason.has_reason


@pytest.mark.parametrize(
    ("comment", "rules", "has_reason"),
    [
        ("#DAG-GATE:Ignore [A-b ,c] - see #12", ("a-b", "c"), True),
        ("# dag-gate: ignore[a] --", ("a",), False),
        ("# dag-gate: ignore[a]  # noqa: E501", ("a",), False),
        ("# dag-gate: ignore because", (), True),
    ],
)
def test_spellings(comment, rules, has_reason):
    (waiver,) = waivers(f"a = 1  {comment}\n")

    assert (waiver.rules, waiver.has_reason) == (rules, has_reason)


@pytest.mark.parametrize(
    ("before", "kept", "after"),
    [
        (f"a = 1  # {W}\r\nb = 2\r\n", [], "a = 1\r\nb = 2\r\n"),
        (f"if a:\n    # {W}\n    b = 2", [], "if a:\n    b = 2"),
        (f"a = 1  # {W}  # noqa\n", [], "a = 1  # noqa\n"),
        (f'a = "# {W}"  # {W} */ """\n', [], f'a = "# {W}"\n'),
        (f'"""\nselect {{# {W} #}}1\n"""\n', [], '"""\nselect 1\n"""\n'),
        ("a = 1  # dag-gate: ignore[a,b] why\n", ["b"], "a = 1  # dag-gate: ignore[b] why\n"),
        (f"# coding: latin-1\na = 'é'  # {W}\n", [], "# coding: latin-1\na = 'é'\n"),
    ],
)
def test_rewriting_touches_nothing_else(before, kept, after):
    content = before.encode("latin-1")
    (waiver,) = find_waivers(content, is_python=True)

    assert rewrite_waivers(content, {waiver: kept}) == after.encode("latin-1")
