"""What each app must do or say when a project is deleted. Apps fill these in `hooks/deletion.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from apps.core.registry import Registry
from apps.projects.models import Project


@dataclass(frozen=True)
class Table:
    """Every table with a project is deleted anyway. It needs an entry only for one of these extras."""

    model: Any
    noun: str = ""  # under which the confirmation page counts its rows
    counted: Q | None = None  # if not all rows count
    delete_outside: Callable[[QuerySet[Any]], None] | None = None  # some rows' files or search index entries
    goes_first: bool = False  # many other rows cascade from these


TABLES = Registry[Table]("deletion")

# Each function returns a sentence for the person who deletes, or "" if it has nothing to say.
OBSTACLES = Registry[Callable[[Project], str]]("deletion")  # the deletion is refused
DEPENDENTS = Registry[Callable[[Project], str]]("deletion")  # another project loses something; the API asks first
WARNINGS = Registry[Callable[[Project], str]]("deletion")  # shown on the page only, so they may hold HTML
