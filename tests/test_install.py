"""The ways in which users get Tenfoot. Each builds from the last commit."""

import shutil
import sys
from pathlib import Path

import pytest

from helpers import ROOT, run

pytestmark = pytest.mark.slow
AN_HOUR = 3600


def demo_passes_with(requirement):
    run(sys.executable, "-m", "venv", "fresh")
    run("fresh/bin/pip", "install", requirement, timeout=AN_HOUR)
    assert "8 passed" in run("fresh/bin/tenfoot", "demo", timeout=300)


def test_the_wheel(tmp_path):
    maturin = shutil.which("maturin", path=Path(sys.executable).parent)
    run(maturin, "build", "--release", "--out", tmp_path, cwd=ROOT, timeout=AN_HOUR)
    [wheel] = tmp_path.glob("*.whl")
    demo_passes_with(wheel)


def test_pip_install_from_git():
    demo_passes_with(f"git+{ROOT.as_uri()}")
