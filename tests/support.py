"""What tests share: the benchmark data, outside programs and the command line."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("SBISTREAM_DATA", ROOT.parent / "shared" / "data"))


def missing(reason):
    """Skip the test, or fail it under CI, where everything is meant to be installed."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def data(name):
    if not (DATA / name).exists():
        missing(f"needs the benchmark data: {DATA / name} (set SBISTREAM_DATA)")
    return DATA / name


def program(name):
    return shutil.which(name) or missing(f"needs {name} on PATH")


def cli(*arguments, status=0, **options):
    """Run the command as a user would, and check its exit status."""
    command = [sys.executable, "-m", "sbistream", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def cli_json(*arguments):
    return json.loads(cli(*arguments, "--json").stdout)
