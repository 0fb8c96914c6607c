import pytest

from tests.apps.prompts.runs import serving


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("doubleread.management.base.migrate", lambda: None)
    with serving(monkeypatch) as server:
        yield server
