from apps.archiving.deleting import TABLES, Table, delete_folders
from apps.taggers.models import Version

TABLES.add(Table(Version, "tagger version", delete_outside=delete_folders))
