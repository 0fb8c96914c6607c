from apps.archiving.deleting import delete_files
from apps.archiving.registries import TABLES, Table
from apps.releases.models import Release

TABLES.add(Table(Release, "release", delete_outside=delete_files))
