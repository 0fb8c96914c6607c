"""What must reach every app, such as removing a person, is a list that each app adds to in its `hooks` package."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from django.utils.module_loading import autodiscover_modules

Entry = TypeVar("Entry")


class Registry(Generic[Entry]):
    """`Registry("removal")` is filled by every `apps/*/hooks/removal.py`, when it is first read."""

    def __init__(self, hook: str) -> None:
        self._hook = hook
        self._is_loaded = False
        self._entries: list[Entry] = []

    def add(self, entry: Entry) -> Entry:
        """Also serves as a decorator."""
        self._entries.append(entry)
        return entry

    def __iter__(self) -> Iterator[Entry]:
        if not self._is_loaded:
            autodiscover_modules(f"hooks.{self._hook}")
            self._is_loaded = True
        return iter(self._entries)
