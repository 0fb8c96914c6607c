from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured

from doubleread.database_settings import database


def test_an_address_is_read_as_postgresql_reads_it(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://ann:$p+w%40@%2Fvar%2FRun/a+b?connect_timeout=9&sslmode=require")
    read = database(Path("unused"))
    assert [read[name] for name in ("USER", "PASSWORD", "HOST", "NAME")] == ["ann", "$p+w@", "/var/Run", "a+b"]
    assert read["OPTIONS"].items() >= {"connect_timeout": 9, "sslmode": "require", "keepalives_idle": 10}.items()


@pytest.mark.parametrize("url", ["hunter2", "postgress://a:hunter2@host/db", "postgres://a:hunter2@host:port/db"])
def test_a_wrong_address_is_refused_and_not_shown(monkeypatch, url):
    monkeypatch.setenv("DATABASE_URL", url)
    with pytest.raises(ImproperlyConfigured, match="must look like postgres://") as refusal:
        database(Path("unused"))
    assert "hunter2" not in str(refusal.value)
