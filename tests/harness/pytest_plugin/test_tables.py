TEST = """
from dag_gate.regression import Table

def test_goods(expect_table):
    expect_table(Table.from_rows(["name", "price"], [("Tea", {price})]), "expected/goods.csv")
"""


def test_a_missing_file_fails_one_flag_writes_it_and_a_change_shows(pytester):
    pytester.makepyfile(**{"shop/test_goods": TEST.format(price=2)})
    missing = pytester.runpytest()
    missing.assert_outcomes(failed=1)
    missing.stdout.fnmatch_lines(["*There is no expected file*", "*--update-expected*"])

    update = pytester.runpytest("--update-expected")
    update.stdout.fnmatch_lines(["dag-gate wrote */shop/expected/goods.csv"])
    pytester.runpytest().assert_outcomes(passed=1)

    pytester.makepyfile(**{"shop/test_goods": TEST.format(price=30)})
    changed = pytester.runpytest()
    changed.assert_outcomes(failed=1)
    changed.stdout.fnmatch_lines(["*price: expected '2', got '30'"])
