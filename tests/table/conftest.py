import pytest

from mrclassify.table import planning
from tests.table.reading import Desk


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture
def small_sample(monkeypatch):
    """Makes the 600th row of a table a late one."""
    monkeypatch.setattr(planning, "SAMPLE_BYTES", 1024)
    monkeypatch.setattr(planning, "GLANCE_BYTES", 256)
