"""The `doubleread` command, which `manage.py` shares."""

import os
import sys
from importlib.metadata import version

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "doubleread.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")
    if sys.argv[1:] in ([], ["help"], ["-h"], ["--help"]):
        print(_usage())
    elif sys.argv[1:] in (["version"], ["--version"]):
        # Django would answer with its own.
        print(version("doubleread"))
    elif sys.argv[1] == "migrate":
        _migrate_by_hand()
    else:
        execute_from_command_line(["doubleread", *sys.argv[1:]])


def _migrate_by_hand() -> None:
    """Django's own command, with the care that ours take."""
    from django.db import DatabaseError

    from apps.projects.errors import Refused
    from doubleread import upgrading

    try:
        with upgrading.locked():
            loader = upgrading.current_loader()
            # With arguments it may go backwards.
            if upgrading.pending(loader) or any(not word.startswith("-") for word in sys.argv[2:]):
                upgrading.keep_a_copy(loader)
            execute_from_command_line(["doubleread", *sys.argv[1:]])
    except (Refused, DatabaseError) as error:
        sys.exit(f"Error: {error}")


def _usage() -> str:
    ours = sorted(name for name, app in get_commands().items() if app == "doubleread")
    lines = [f"  {name:<13}{load_command_class('doubleread', name).help}" for name in ours]
    return "\n".join(["Usage: doubleread COMMAND [--help]", "", *lines])
