"""The paths through the kernel: V4L2, /dev/lirc and CEC. One emulated machine runs each file of tests."""

import sys

import pytest

from helpers import ROOT
from peers import kernel

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def guest():
    with kernel.boot() as guest:
        yield guest


@pytest.mark.parametrize("path", ["capture", "infrared", "cec"])
def test_in_debians_kernel(guest, path):
    tests = ROOT / f"tests/peers/kernel/inside_{path}.py"
    status, output = guest.run(sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--tb=short", tests)
    print(output)
    assert status == 0
