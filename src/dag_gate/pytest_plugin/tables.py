"""The fixture that compares a table with its expected file."""

from os import PathLike
from typing import Protocol, cast

import pytest

_WRITTEN = "dag-gate wrote"


class ExpectTable(Protocol):
    """The type of the `expect_table` fixture."""

    def __call__(
        self, actual: object, expected: str | PathLike[str], *, ordered: bool = True
    ) -> None: ...


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("dag-gate").addoption(
        "--update-expected",
        action="store_true",
        help="write the expected files of expect_table that are missing or differ",
    )


@pytest.fixture
def expect_table(request: pytest.FixtureRequest) -> ExpectTable:
    """Compare a Table, a data frame or a CSV file with an expected file beside the test."""
    from dag_gate.regression import assert_table

    update = bool(request.config.getoption("update_expected"))

    def expect(actual: object, expected: str | PathLike[str], *, ordered: bool = True) -> None:
        __tracebackhide__ = True
        path = request.path.parent / expected
        if assert_table(actual, path, ordered=ordered, update=update):
            # On the test's report, so that it also gets out of an xdist worker.
            test = cast("pytest.Item", request.node)  # pyright: ignore[reportUnknownMemberType]
            test.user_properties.append((_WRITTEN, str(path)))

    return expect


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    reports = terminalreporter.getreports("passed") + terminalreporter.getreports("failed")
    properties = (pair for report in reports for pair in getattr(report, "user_properties", ()))
    for path in sorted({value for name, value in properties if name == _WRITTEN}):
        terminalreporter.write_line(f"{_WRITTEN} {path}")
