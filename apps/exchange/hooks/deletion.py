from apps.archiving.deleting import TABLES, OwnedTable, delete_files
from apps.exchange.models import Upload

TABLES.add(OwnedTable(Upload, delete_outside=delete_files))
