from typing import Any

from django.db import connection

from apps.core.db import searching, summaries


def install_indexes(**signal: Any) -> None:
    """Create the summaries and search indexes that are missing. They differ by database, so migrations have none."""
    tables = connection.introspection.table_names()
    summaries.install(tables)
    searching.install(tables)
