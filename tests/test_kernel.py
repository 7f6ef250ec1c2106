"""The cache of compiled kernels, on a copy of the few files that make one."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

CALLER = "from sbistream.kernel import kernel\nfrom sbistream.step import STEP\n@kernel\ndef f(): return STEP"


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "sbistream"
    folder.mkdir()
    shutil.copy(ROOT / "sbistream/kernel.py", folder)
    (folder / "__init__.py").touch()
    (folder / "caller.py").write_text(CALLER)
    return folder


def run(package, step, **environment):
    (package / "step.py").write_text(f"import sbistream.kernel\nSTEP = {step}")
    command = [sys.executable, "-Bc", "from sbistream.caller import f; print(f(), len(f.stats.cache_hits))"]
    return subprocess.run(
        command, cwd=package.parent, env=os.environ | environment, capture_output=True, text=True
    )


def test_a_change_to_another_file_is_noticed(package):
    assert [run(package, step).stdout for step in (1, 1, 2)] == ["1 0\n", "1 1\n", "2 0\n"]


def test_kernels_run_where_nothing_can_be_written(package):
    blocked = package / "__pycache__"
    blocked.touch()
    done = run(package, 1, NUMBA_CACHE_DIR="", HOME=str(blocked), XDG_CACHE_HOME=str(blocked))
    assert done.stdout == "1 0\n" and "NUMBA_CACHE_DIR" in done.stderr
