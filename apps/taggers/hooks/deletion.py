from apps.archiving.deleting import delete_folders
from apps.archiving.registries import TABLES, Table
from apps.taggers.models import Version

TABLES.add(Table(Version, "tagger version", delete_outside=delete_folders))
