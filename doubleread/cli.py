"""The `doubleread` command, which `manage.py` shares."""

import atexit
import gc
import os
import sys
from contextlib import nullcontext

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class

from doubleread import scratch, version

# A command that is not named here is listed last.
_GROUPS = {
    "Running": ("up", "web", "worker"),
    "Items": ("project", "questions", "labels", "import", "undo-import", "export", "agreement", "analyse", "release"),
    "Models": ("train", "prelabel", "prompt", "predictions", "alt-test", "estimate", "sample", "gazetteer", "review"),
}


def main() -> None:
    with scratch.home() if scratch.is_wanted(sys.argv[1:]) else nullcontext():
        _run()


def _run() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "doubleread.settings"
    _set_up()
    if sys.argv[1:] in ([], ["help"], ["-h"], ["--help"]):
        print(_usage())
    elif sys.argv[1:] in (["version"], ["--version"]):
        # Django would print its own version.
        print(version())
    elif sys.argv[1] == "migrate":
        _migrate_by_hand()
    else:
        execute_from_command_line(["doubleread", *sys.argv[1:]])


def _set_up() -> None:
    # Garbage collection while Django loads, and again at exit, would take a sixth of a short command's time.
    atexit.register(gc.freeze)
    gc.disable()
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")
    finally:
        gc.enable()


def _migrate_by_hand() -> None:
    """Django's `migrate`, with the lock, the checks and the copy that an automatic migration has."""
    from django.db import DatabaseError

    from apps.core.errors import Refused
    from doubleread.management.base import prepare_sqlite
    from doubleread.ops import upgrading

    try:
        prepare_sqlite()
        with upgrading.locked():
            loader = upgrading.current_loader()
            # With arguments it may go backwards.
            if upgrading.pending(loader) or any(not word.startswith("-") for word in sys.argv[2:]):
                upgrading.keep_a_copy(loader)
            execute_from_command_line(["doubleread", *sys.argv[1:]])
    except (Refused, DatabaseError) as error:
        sys.exit(f"Error: {error}")


def _usage() -> str:
    from doubleread.management.base import data_places

    ours = {name for name, app in get_commands().items() if app == "doubleread"}
    lines = ["Usage: doubleread COMMAND [--help]", "", "For a first look: doubleread up --demo"]
    lines += ["For the agreement in a file: doubleread agreement --file sheet.xlsx"]
    for title, names in (*_GROUPS.items(), ("Looking after a site", sorted(ours.difference(*_GROUPS.values())))):
        lines += ["", title, *(f"  {name:<13}{load_command_class('doubleread', name).help}" for name in names)]
    return "\n".join([*lines, "", f"The data is in {data_places()}. DOUBLEREAD_HOME chooses the folder."])
