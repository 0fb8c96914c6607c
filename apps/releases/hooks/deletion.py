from apps.archiving.deleting import TABLES, OwnedTable, delete_files
from apps.releases.models import Release

TABLES.add(OwnedTable(Release, "release", delete_outside=delete_files))
