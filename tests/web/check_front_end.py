"""The front end's own checks. The `web` tox environment runs them, apart from the tests that need no npm."""

import subprocess
from pathlib import Path

import pytest

WEB = Path(__file__).parent.parent.parent / "web"

pytestmark = pytest.mark.real("node")


def npm(*args):
    return subprocess.run(["npm", *args], cwd=WEB, capture_output=True, text=True)


@pytest.fixture(scope="module")
def _installed():
    installed = npm("ci", "--no-audit", "--no-fund")
    assert installed.returncode == 0, installed.stderr


@pytest.mark.usefixtures("_installed")
@pytest.mark.parametrize("check", ["types", "format", "bundle"])
def test_the_front_end_passes(check):
    checked = npm("run", f"check:{check}")
    assert checked.returncode == 0, checked.stdout + checked.stderr
