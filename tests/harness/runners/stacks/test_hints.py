"""What the text of a DAG folder gives away."""

from dag_gate.runners.stacks.hints import may_defer, modules_to_preload


def test_only_known_heavy_libraries_are_preloaded(tmp_path):
    (tmp_path / "helpers").mkdir()
    (tmp_path / "helpers/a.py").write_text("def f():\n    from pyarrow.csv import read_csv\n")
    (tmp_path / "b.py").write_text("import pandas as pd\nimport pandasql, grpc\n# import numpy\n")
    (tmp_path / "dangling.py").symlink_to("nowhere")

    assert modules_to_preload([tmp_path]) == ["pandas", "pyarrow.csv"]
    assert not may_defer([tmp_path])


def test_a_deferrable_task_is_noticed(tmp_path):
    (tmp_path / "a.py").write_text("S3KeySensor(deferrable=True)")

    assert may_defer([tmp_path])
