"""Build stand-ins for the official images, from Debian's packages and from wheels.

This needs Linux, Docker and mmdebstrap, and no image registry. Each image is tagged with a hash
of its inputs, so it is built once, and with the name under which dag-gate looks for it.
"""

import argparse
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dag_gate.errors import UsageError
from dag_gate.runners.stacks.engine import daemon_problem, docker, image_id
from dag_gate.runners.stacks.images import content_tag, stand_in

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
UV = [sys.executable, "-m", "uv", "--quiet"]

RELEASE, PYTHON, GLIBC_MINOR = "bookworm", "3.11.2", 36
DEBIAN_PACKAGES = "ca-certificates,curl,netbase,postgresql,python3-venv,redis-server,tzdata"
# The classic builder walks every file again for each step of each image.
DPKG_OPTIONS = [f"path-exclude=/usr/share/{unused}/*" for unused in ("doc", "locale")]
AIRFLOW_PACKAGES = ["apache-airflow[celery,postgres]", "uv"]
MOTO_PACKAGES = ["moto[s3]", "flask", "flask-cors"]


def debian() -> str:
    """Bootstrap the one file system that all the stand-ins share."""
    command = ["mmdebstrap", "--quiet", "--variant=apt", f"--include={DEBIAN_PACKAGES}"]
    command += [*(f"--dpkgopt={option}" for option in DPKG_OPTIONS), RELEASE]
    image = content_tag("dag-gate-debian", *command)
    if not image_id(image):
        if not shutil.which("mmdebstrap"):
            raise UsageError("The stand-ins need mmdebstrap: apt-get install mmdebstrap.")
        print(f"Building {image}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            archive = f"{scratch}/debian.tar"
            subprocess.run([*command, archive], check=True)
            environment = "ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin LANG=C.UTF-8"
            importing = ["docker", "import", "--change", environment, archive, image]
            subprocess.run(importing, check=True, stdout=subprocess.DEVNULL)
    return image


def resolve(packages: Sequence[str], *files: Path) -> list[str]:
    """Return the pins that these need on the image's interpreter, which is not the host's."""
    command = [*UV, "pip", "compile", "-", *files, "--constraint", ROOT / "constraints.txt"]
    command += ["--python-version", PYTHON, "--no-header", "--no-annotate"]
    pins = subprocess.check_output(command, input="\n".join(packages), text=True)
    return pins.split()


def download(pins: Sequence[str], folder: Path) -> None:
    """Fetch wheels on the host, so that the build needs no network."""
    platforms = ["manylinux2014", *(f"manylinux_2_{n}" for n in range(17, GLIBC_MINOR + 1))]
    command = [*UV, "tool", "run", "pip", "download", "--quiet", "--dest", folder, "--no-deps"]
    command += ["--only-binary", ":all:", "--python-version", PYTHON]
    command += [f"--platform={name}_{platform.machine()}" for name in platforms]
    subprocess.run([*command, *pins], check=True)


def build(role: str, base: str, pins: Sequence[str] = ()) -> str:
    """Build `Dockerfile.ROLE` unless its inputs were built before, and name it the stand-in."""
    files = [HERE / f"Dockerfile.{role}", *HERE.glob(f"{role}-*")]
    image = content_tag(f"dag-gate-{role}", base, *pins, *(file.read_text() for file in files))
    if not image_id(image):
        print(f"Building {image}", flush=True)
        with tempfile.TemporaryDirectory() as context:
            for file in files:
                Path(shutil.copy(file, context)).chmod(0o755)
            if pins:
                download(pins, Path(context, "wheels"))
            command = ["docker", "build", "--quiet", "--force-rm", "--network", "none"]
            command += ["--build-arg", f"BASE={base}", "--file", files[0].name, "--tag", image]
            built = subprocess.run([*command, "."], cwd=context, capture_output=True, text=True)
            if built.returncode:
                raise UsageError(f"{files[0]} cannot be built:\n{built.stderr}")
    docker("tag", image, stand_in(role))
    print(f"{stand_in(role)} is {image}", flush=True)
    return image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "requirements",
        nargs="*",
        type=Path,
        help="further requirements files whose packages the Airflow image should hold",
    )
    requirements = [ROOT / "requirements.txt", *parser.parse_args().requirements]
    if problem := daemon_problem():
        raise UsageError(problem)
    base = debian()
    python = build("python", base)
    with ThreadPoolExecutor() as pool:
        builds = [
            pool.submit(build, "airflow", python, resolve(AIRFLOW_PACKAGES, *requirements)),
            pool.submit(build, "moto", python, resolve(MOTO_PACKAGES)),
            pool.submit(build, "postgres", base),
            pool.submit(build, "redis", base),
        ]
    for finished in builds:
        finished.result()


if __name__ == "__main__":
    try:
        main()
    except (UsageError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
