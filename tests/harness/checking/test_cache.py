"""An edit re-checks what depends on it, and nothing else."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

from dag_gate.config import load_config

HEAD = "import glob, os, pathlib\nfrom airflow.sdk import DAG\nHERE = os.path.dirname(__file__)\n"


def named(expression, before=""):
    return f"{HEAD}{before}\nwith DAG({expression}): ...\n"


@pytest.fixture
def run(checker):
    """Check a project with its cache. Return the DAG ids and how many files were imported."""

    def check(root, **settings):
        steps = []
        config = replace(load_config(root), **settings)
        result = checker.check(config, progress=lambda done, _: steps.append(done))
        return sorted(dag_id for file in result.files for dag_id in file.dag_ids), len(steps)

    return check


def test_each_kind_of_input_is_in_the_key(run, write_project, monkeypatch):
    optional = "try:\n    from extra import NAME\nexcept ImportError:\n    NAME = 'optional_0'"
    root = write_project(
        {
            "own.py": named("'own_0'"),
            "helper.py": named("NAME", "from lib.outer import NAME"),
            "lib/outer.py": "from lib.inner import NAME",
            "lib/inner.py": "NAME = 'helper_0'",
            "optional.py": named("NAME", optional),
            "data.py": named("pathlib.Path(HERE, 'name.txt').read_text()"),
            "name.txt": "data_0",
            "listing.py": named("'listing_%d' % len(glob.glob(HERE + '/parts/*.yaml'))"),
            "parts/README": "",
            "probing.py": named("'probing_%d' % os.path.exists(HERE + '/flag')"),
            "size.py": named("'size_%d' % os.path.getsize(HERE + '/blob')"),
            "blob": "",
            "variable.py": named("'variable_' + os.getenv('STAGE', '0')"),
            "bystander.py": named("'bystander'"),
        }
    )
    dags = root / "dags"

    def rewrite(name):  # with the same size and time, which fools Python's own bytecode cache
        status = (dags / name).stat()
        (dags / name).write_text((dags / name).read_text().replace("_0", "_1"))
        os.utime(dags / name, ns=(status.st_atime_ns, status.st_mtime_ns))

    edits = {
        "own": lambda: rewrite("own.py"),
        "helper": lambda: rewrite("lib/inner.py"),
        "optional": lambda: (dags / "extra.py").write_text("NAME = 'optional_1'"),
        "data": lambda: rewrite("name.txt"),
        "listing": (dags / "parts" / "a.yaml").touch,
        "probing": (dags / "flag").touch,
        "size": lambda: (dags / "blob").write_text("x"),
        "variable": lambda: monkeypatch.setenv("STAGE", "1"),
    }
    subprocess.run([sys.executable, "-m", "compileall", "-q", dags], check=True)
    assert run(root)[1] == 9
    monkeypatch.setenv("UNRELATED", "1")
    assert run(root)[1] == 0

    for name, edit in edits.items():
        edit()
        dag_ids, imported = run(root)
        assert (f"{name}_1" in dag_ids, imported) == (True, 1), name


def test_files_that_come_go_or_are_ignored(run, write_project):
    root = write_project({"a.py": named("'a'"), "b.py": named("'b'"), "c.py": "x = 1"})
    run(root)

    (root / "dags/c.py").write_text(named("'c'"))
    assert run(root) == (["a", "b", "c"], 1)
    (root / "dags/a.py").unlink()
    assert run(root) == (["b", "c"], 0)
    (root / "dags/.airflowignore").write_text("b.py")
    assert run(root) == (["c"], 0)


def test_a_template_file_that_appears_or_changes(checker, write_project):
    source = named("'a'").replace("...", "BashOperator(task_id='t', bash_command='run.sh')")
    root = write_project(
        "from airflow.providers.standard.operators.bash import BashOperator\n" + source
    )

    def rules():
        return [finding.rule for finding in checker.check(load_config(root)).findings]

    assert rules() == ["template-file-missing"]
    (root / "dags/run.sh").write_text("echo {{ ds }")
    assert rules() == ["template-syntax"]
    (root / "dags/run.sh").write_text("echo {{ ds }}")
    assert rules() == []


def test_settings_plugins_and_installed_packages(run, write_project, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    root = write_project(named("'a'"))
    run(root)

    (tmp_path / "library-2.0.dist-info").mkdir()
    assert run(root)[1] == 1
    (root / "plugins").mkdir()
    assert run(root)[1] == 1
    (root / "plugins/new.py").touch()
    assert run(root)[1] == 1
    assert run(root, variables={"a": "1"})[1] == 1


def test_inputs_that_are_reached_in_roundabout_ways(run, write_project, monkeypatch):
    entry_size = "next(os.scandir(HERE + '/parts')).stat().st_size"
    root = write_project(
        {
            "link.py": named("pathlib.Path(HERE, 'current').resolve().name"),
            "entry.py": named(f"'entry_%d' % {entry_size}"),
            "parts/a": "",
            "scan.py": named("'scan_%d' % ('MY_AIRFLOW_STAGE' in list(os.environ))"),
            "package.py": named("NAME", "from names import NAME"),
            "../our-packages/names.py": "NAME = 'package_0'",
            "pyproject.toml": "[tool.dag-gate]\nimport-roots = ['our-packages']",
        }
    )
    link = root / "dags" / "current"
    link.symlink_to("link_0")
    run(root)

    link.unlink()
    link.symlink_to("link_1")
    (root / "dags" / "parts" / "a").write_text("x")
    monkeypatch.setenv("MY_AIRFLOW_STAGE", "1")
    (root / "our-packages" / "names.py").write_text("NAME = 'package_1'")

    assert run(root)[0] == ["entry_1", "link_1", "package_1", "scan_1"]


@pytest.mark.parametrize(
    "unseen",
    [
        "os.system('true')",
        "os.fork() or os._exit(0)",
        "import io, pyarrow.csv; pyarrow.csv.read_csv(io.BytesIO(b'a\\n1'))",
        "import sqlite3; sqlite3.connect(f'file:{HERE}/names.db', uri=True)",
    ],
)
def test_a_file_that_reads_unseen_is_never_cached(unseen, run, write_project):
    root = write_project({"a.py": named("'a'", unseen), "b.py": named("'b'")})

    assert [run(root)[1], run(root)[1]] == [2, 1]


def test_a_damaged_cache_is_ignored(run, write_project):
    root = write_project(named("'a'"))
    run(root)
    [record] = (root / ".dag-gate/checks").iterdir()
    record.write_bytes(record.read_bytes()[:100])

    assert run(root) == (["a"], 1)


def test_a_damaged_model_is_made_again(run, write_project):
    root = write_project({"a.py": named("'a'"), "b.py": named("'b'")})
    run(root)
    [record] = (root / ".dag-gate/checks").iterdir()
    record.write_bytes(record.read_bytes().replace(b'"catchup":false', b'"catchup":[]'))

    assert run(root) == (["a", "b"], 2)


def test_an_unchanged_check_starts_nothing_and_imports_no_airflow(run, write_project):
    root = write_project(named("'a'"))
    run(root)
    script = (
        "import sys\nfrom dag_gate.checking import check\nfrom dag_gate.config import load_config\n"
        "print(check(load_config()).project.dags[0].dag_id, "
        "{'airflow', 'dag_gate.checking.client'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", script], cwd=root) == b"a set()\n"


def test_checking_one_file_takes_its_folder_into_account(checker, write_project):
    files = {"a.py": named("'same'"), "b.py": named("'same'"), "c.py": named("1/0")}
    root = write_project(files | {"d.py": named("'d'", "import helper"), "helper.py": ""})

    def check(name):
        result = checker.check(load_config(root), [root / "dags" / name])
        return [file.path for file in result.files], [finding.rule for finding in result.findings]

    assert check("a.py") == (["dags/a.py"], ["duplicate-dag-id"])
    assert check("b.py") == (["dags/b.py"], ["duplicate-dag-id"])
    assert check("helper.py") == (["dags/d.py"], [])


def test_findings_and_a_copy_of_the_environment_are_cached(checker, write_project, monkeypatch):
    root = write_project({"a.py": named("1/0"), "b.py": named("'b'", "dict(os.environ)")})
    first = checker.check(load_config(root))
    monkeypatch.setattr(type(checker), "_server", None)

    assert checker.check(load_config(root)) == first
