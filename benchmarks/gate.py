"""What reports and snapshots add to a cold check, and the pytest items beside a peer's."""

import shutil
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.dag_folders import write_dags
from benchmarks.timing import OUR_BIN, Command, Comparison, Sample, peer_environment, side_by_side

EXTRAS = {
    **{f"{name} report": ("--format", name) for name in ("json", "github", "sarif", "junit")},
    "snapshot comparison": ("--snapshots",),
}
SMOKE = "pytest-airflow-in-a-box, smoke checks"
IMPORTS = "pytest-airflow-in-a-box, import-only items"
AT_MOST_A_FIFTH_MORE = 1 / 1.2


def comparisons(scratch: Path, quick: bool) -> Iterator[Comparison]:
    files, rounds = (50, 1) if quick else (1000, 2)
    write_dags(scratch / "dags", files)
    (scratch / "pyproject.toml").write_text("[tool.dag-gate]\n[tool.pytest.ini_options]\n")
    yield from pytest_items(scratch, files, rounds)
    yield from extras(scratch, files, rounds)


def pytest_items(project: Path, files: int, rounds: int) -> Iterator[Comparison]:
    box = peer_environment("box", "pytest-airflow-in-a-box", "apache-airflow") / "pytest"
    ours = [OUR_BIN / "pytest", "-q", "--dag-gate"]
    contenders = {
        "cold": Command(ours, project, before=partial(forget, project)),
        "unchanged": Command(ours, project),
        SMOKE: Command([box, "-q", "--airflow-smoke", "--dag-folder=dags"], project),
        IMPORTS: Command([box, "-q", "--collect-dag-folder=dags", "dags"], project),
    }
    samples = side_by_side(contenders, rounds)
    for state, peer in product(("cold", "unchanged"), (SMOKE, IMPORTS)):
        work = f"pytest items, {files:,} files, {state}"
        yield Comparison(work, peer, samples[state], samples[peer], goal=2)


def extras(project: Path, files: int, rounds: int) -> Iterator[Comparison]:
    """Charge each extra a whole further run, from the cache: an upper bound, free of noise."""
    for file in sorted((project / "dags").glob("*.py"))[::4]:  # Reports need findings to write.
        file.write_text(file.read_text().replace("run_id", "run_idd"))
    Command([OUR_BIN / "dag-gate", "snapshot", "--update"], project)()
    summary = {"GITHUB_STEP_SUMMARY": str(project / "summary.md")}
    check = partial(Command, cwd=project, env=summary, exit_codes=(1,))
    plain = [OUR_BIN / "dag-gate", "check"]
    contenders = {"cold": check(plain, before=partial(forget, project))}
    contenders |= {name: check([*plain, *flags]) for name, flags in EXTRAS.items()}
    samples = side_by_side(contenders, rounds)
    for name in EXTRAS:
        pairs = zip(samples["cold"], samples[name], strict=True)
        both = [Sample(cold.wall + extra.wall) for cold, extra in pairs]
        work = f"cold check and {name}, {files:,} files"
        yield Comparison(work, "cold check alone", both, samples["cold"], AT_MOST_A_FIFTH_MORE)


def forget(project: Path) -> None:
    shutil.rmtree(project / ".dag-gate", ignore_errors=True)
