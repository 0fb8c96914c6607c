from typing import Any

from django.db import connection

from apps.core.db import searching, summaries


def install_indexes(**signal: Any) -> None:
    """No part of the migrations, since each database has its own kind. Writes nothing if they are in place."""
    tables = connection.introspection.table_names()
    summaries.install(tables)
    searching.install(tables)
