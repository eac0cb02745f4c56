import os
import sys
from pathlib import Path

import pytest

from tests.commands import Commands

# Tasks and documented commands are started by name, and must be this environment's.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture
def cli(tmp_path, monkeypatch, capfdbinary):
    """Runs commands in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["mrclassify"])
    return Commands(capfdbinary)
