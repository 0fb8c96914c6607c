"""Replacing a person's name or email address with a pseudonym inside stored text, such as file names."""

import re
from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from apps.people.models import User

_SHORTEST = 3
# Values under these JSON keys are labels, roles and the like, even if a person happens to have the same name.
_KEYS_LEFT_ALONE = {"roles", "task", "label", "labels", "names", "format", "tagger", "kind", "source", "sha256", "base"}


class NameEraser:
    def __init__(self, user: User, pseudonym: str) -> None:
        known_as = {user.username, user.email, user.get_full_name()} - {""}
        self._pseudonym, self._names = pseudonym, {name.lower() for name in known_as}
        # Inside a sentence, a name such as “a” or “12” cannot be told from a word or a count.
        distinctive = [name for name in known_as if len(name) >= _SHORTEST and not name.isdecimal()]
        # Matched first and left alone, so that removing “ann” spares “ann.lee”.
        longer = User.objects.filter(username__icontains=user.username).exclude(username__iexact=user.username)
        alternatives = sorted([*distinctive, *longer.values_list("username", flat=True)], key=len, reverse=True)
        self._pattern = re.compile(
            rf"(?<![^\W_])(?:{'|'.join(map(re.escape, alternatives)) or '(?!)'})(?![^\W_])", re.I
        )

    def erase_in(self, rows: QuerySet[Any], *fields: str) -> None:
        rows.bulk_update(list(self.changed_rows(rows, *fields)), fields, batch_size=200)

    def changed_rows(self, rows: QuerySet[Any], *fields: str) -> Iterator[Any]:
        """The rows that name the person, unsaved, with the pseudonym in these fields."""
        for pk, *values in rows.values_list("pk", *fields).iterator():
            if (new := self.erased(values)) != values:
                limits = [rows.model._meta.get_field(field).max_length for field in fields]
                cut = [value[:limit] if limit else value for value, limit in zip(new, limits, strict=True)]
                yield rows.model(pk=pk, **dict(zip(fields, cut, strict=True)))

    def erased(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.erased(each) for each in value]
        if isinstance(value, dict):
            return {key: each if key in _KEYS_LEFT_ALONE else self.erased(each) for key, each in value.items()}
        if not isinstance(value, str):
            return value
        if value.lower() in self._names:
            return self._pseudonym
        return self._pattern.sub(lambda found: self._pseudonym if found[0].lower() in self._names else found[0], value)
