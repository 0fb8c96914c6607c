from apps.archiving.deleting import TABLES, Table, delete_files
from apps.exchange.models import Upload

TABLES.add(Table(Upload, delete_outside=delete_files))
