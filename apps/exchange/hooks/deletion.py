from apps.archiving.deleting import delete_files
from apps.archiving.registries import TABLES, Table
from apps.exchange.models import Upload

TABLES.add(Table(Upload, delete_outside=delete_files))
