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


@pytest.mark.parametrize(
    "line",
    [
        "dag-gate==0.1.0 \\\n    --hash=sha256:00",
        "git+https://git.example/team/dag-gate.git@v1",
        "/home/me/helpers",
        "helpers[all] @ file:///home/me/helpers",
        "-e git+file:///home/me/helpers",
    ],
)
def test_what_the_build_cannot_use_is_left_out(tmp_path, line):
    remote = "helpers @ git+https://git.example/dag-gate/helpers"
    (tmp_path / "requirements.txt").write_text(f"{line}\n{remote}\n")

    assert build_context(Config(tmp_path))["requirements.txt"] == remote


def test_without_a_requirements_file_the_projects_dependencies_count(tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[project]\ndependencies = ["pandas>=2", "dag-gate", "Our_Helpers[all]>=1"]\n'
        "[tool.uv.sources]\nour-helpers = { workspace = true }\n"
    )

    assert build_context(Config(tmp_path))["requirements.txt"] == "pandas>=2"


def test_a_project_needs_no_requirements(tmp_path):
    assert build_context(Config(tmp_path))["requirements.txt"] == ""


def test_a_configured_file_must_exist(tmp_path):
    with pytest.raises(UsageError, match=r"gone\.txt cannot be read"):
        build_context(Config(tmp_path, requirements=tmp_path / "gone.txt"))
