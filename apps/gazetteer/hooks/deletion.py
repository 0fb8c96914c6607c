from apps.archiving.deleting import TABLES, OwnedTable
from apps.core.db import searching
from apps.gazetteer.models import Entry

TABLES.add(
    OwnedTable(Entry, delete_outside=lambda rows: searching.ENTRIES.forget(list(rows.values_list("pk", flat=True))))
)
