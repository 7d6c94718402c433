"""What other teams install."""

import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_wheel_holds_the_whole_harness_and_nothing_else(tmp_path):
    # uv builds the wheel from the source distribution, so that one is tested too.
    subprocess.run([sys.executable, "-m", "uv", "build", "-q", "-o", tmp_path, ROOT], check=True)

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = {name: wheel.read(name) for name in wheel.namelist() if ".dist-info/" not in name}
    source = {
        file.relative_to(ROOT / "src").as_posix(): file.read_bytes()
        for file in (ROOT / "src").rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    assert shipped.keys() == source.keys()
    assert shipped == source
