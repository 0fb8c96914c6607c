from io import StringIO

import pytest
from django.core.management import call_command

from tests.seams.plugins import Site


@pytest.fixture
def command():
    def run(*arguments):
        call_command(*map(str, arguments), stdout=(printed := StringIO()), stderr=StringIO())
        return printed.getvalue()

    return run


@pytest.fixture
def site_packages(tmp_path_factory, monkeypatch):
    site = Site(tmp_path_factory.mktemp("site"))
    monkeypatch.syspath_prepend(site.folder)
    yield site
    site.uninstall_all()
