from io import StringIO

import pytest
from django.core.management import call_command


@pytest.fixture
def command():
    def run(*arguments):
        call_command(*map(str, arguments), stdout=(printed := StringIO()), stderr=StringIO())
        return printed.getvalue()

    return run
