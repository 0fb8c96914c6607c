from apps.archiving.deleting import TABLES, Table, delete_files
from apps.releases.models import Release

TABLES.add(Table(Release, "release", delete_outside=delete_files))
