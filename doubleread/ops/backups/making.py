"""Making a consistent backup while people keep working."""

from collections.abc import Callable
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from apps.core.db import schema
from apps.core.errors import Refused
from doubleread import version
from doubleread.ops import upgrading
from doubleread.ops.backups import archive, files, tables


def back_up(path: Path, say: Callable[[str], None]) -> archive.Manifest:
    """Does not migrate first, so that the new code can make the backup that precedes an upgrade."""
    archive.check_place(path)
    if path.exists() and not path.is_file():
        raise Refused(f"{path} is not a plain file. Give -o the name of a file or a folder.")
    if not path.parent.is_dir():
        raise Refused(f"There is no folder {path.parent}. Make it, or give -o another place.")
    with upgrading.locked(shared=True), archive.writing(path.resolve()) as target, schema.snapshot():
        made_at, loader = timezone.now(), upgrading.current_loader()
        applied = sorted(loader.applied_migrations)
        if not applied:
            raise Refused(f"There is nothing to back up in {settings.HOME}. Check DOUBLEREAD_HOME and DATABASE_URL.")
        say("Copying the files")
        names = files.dump(target)
        say("Copying the database")
        dumped = {}
        for name, model in tables.models_in(upgrading.applied_state(loader)).items():
            with archive.add(target, archive.table_member(name), compress=True) as member:
                dumped[name] = tables.dump(model, member)
        manifest = archive.Manifest(version(), made_at.isoformat(timespec="seconds"), applied, dumped, names)
        archive.add_manifest(target, manifest)
    return manifest
