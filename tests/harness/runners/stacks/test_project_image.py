"""The image that holds a project's requirements."""

import pytest

from dag_gate.config import Config
from dag_gate.errors import UsageError
from dag_gate.runners.stacks.project_image import build_context


def test_includes_are_followed_and_the_hosts_packages_left_out(tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "requirements.txt").write_bytes(
        b"\xef\xbb\xbf# Ours\r\npandas\r\n\r\n-r more/a.txt\r\ndag-gate[docker]>=0.1\r\n-e .\r\n"
    )
    (tmp_path / "more/a.txt").write_text("dag-gateway\n--constraint=pins.txt\n-r a.txt\n")
    (tmp_path / "more/pins.txt").write_text("numpy==2.0\n")
    (tmp_path / "constraints.txt").write_text("pandas==3.0\n")

    context = build_context(Config(tmp_path))

    assert context["requirements.txt"] == "pandas\ndag-gateway"
    assert context["constraints.txt"] == "numpy==2.0\npandas==3.0"


def test_a_project_needs_no_requirements(tmp_path):
    assert build_context(Config(tmp_path))["requirements.txt"] == ""


def test_a_configured_file_must_exist(tmp_path):
    with pytest.raises(UsageError, match=r"gone\.txt cannot be read"):
        build_context(Config(tmp_path, requirements=tmp_path / "gone.txt"))
