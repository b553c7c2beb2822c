import pytest

from providers import dates
from tests.providers.kit import NOW


@pytest.fixture(autouse=True)
def fixed_clock(monkeypatch):
    monkeypatch.setattr(dates, "now", lambda: NOW)
