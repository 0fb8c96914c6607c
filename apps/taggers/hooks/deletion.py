from apps.archiving.deleting import TABLES, OwnedTable, delete_folders
from apps.taggers.models import Version

TABLES.add(OwnedTable(Version, "tagger version", delete_outside=delete_folders))
