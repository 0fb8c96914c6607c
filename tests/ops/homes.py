"""Homes with databases of their own, worked in this process, which spares each command's start and each model's."""

import io
import shutil
from contextlib import contextmanager
from unittest import mock

import environ
from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import connections
from django.test import override_settings

from tests.servers import Postgres, shared

# Behind in every app, and before the migration that gives each project its question.
OLD_MIGRATION = ("projects", "0001_squashed")


class Home:
    def __init__(self, folder, *, postgresql=False, url=""):
        folder.mkdir(exist_ok=True)
        self.folder, self.files = folder, folder / "files"
        self.url = shared(Postgres).new_url() if postgresql else url
        sqlite = {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": folder / "doubleread.sqlite3",
            "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 20, "init_command": "PRAGMA journal_mode=WAL"},
        }
        database = environ.Env.db_url_config(self.url) if self.url else sqlite
        self._database = connections.configure_settings({"default": database})

    def copy(self, folder):
        # A job's heartbeat may still be closing its connection, which deletes the log files in mid-copy.
        with self.entered():
            connections["default"].cursor().execute("PRAGMA wal_checkpoint(FULL)")
        shutil.copytree(self.folder, folder, ignore=shutil.ignore_patterns("*-wal", "*-shm"))
        return Home(folder)

    @contextmanager
    def entered(self):
        before = connections["default"]
        with (
            mock.patch.dict(connections.settings, self._database),
            override_settings(HOME=self.folder, MEDIA_ROOT=self.files),
        ):
            connections["default"] = connections.create_connection("default")
            try:
                yield self
            finally:
                connections["default"].close()
                connections["default"] = before
                ContentType.objects.clear_cache()

    def run(self, *arguments, out=None):
        out = out or io.StringIO()
        with self.entered():
            call_command(*map(str, arguments), stdout=out, stderr=io.StringIO())
        return out.getvalue()

    def rows(self):
        with self.entered():
            return {
                model._meta.db_table: list(model._base_manager.order_by("pk").values())
                for model in apps.get_models(include_auto_created=True)
            }

    def stored(self):
        return {
            str(path.relative_to(self.files)): path.read_bytes() for path in self.files.rglob("*") if path.is_file()
        }
