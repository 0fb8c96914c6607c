"""Where a person's name or address has been copied as text: mostly by way of a file's name or a message."""

import re
from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from apps.audit.models import Event
from apps.core.errors import Refused
from apps.exchange.models import Upload
from apps.gazetteer.models import Change
from apps.jobs.models import Job
from apps.people.models import User
from apps.projects.models import Invitation

_SHORTEST = 3
# What stands under these keys is the product's word or the project's, even where someone has the same name.
_VOCABULARY = {"roles", "task", "label", "labels", "names", "format", "tagger", "kind", "source", "sha256", "base"}
# The only arguments of a job that hold a person's name. Any other must stay as it is for the job to run again.
_NAMING_ARGUMENTS = ("name", "file_name", "annotator_columns", "label_column", "sheet")
_IDS_ONLY = ("annotation.saved", "answers.seen", "item.skipped", "job.started")  # and nearly all of the log


class Traces:
    def __init__(self, user: User, pseudonym: str) -> None:
        known_as = {user.username, user.email, user.get_full_name()} - {""}
        self._pseudonym, self._names = pseudonym, {name.lower() for name in known_as}
        # Inside a sentence, a name such as “a” or “12” cannot be told from a word or a count.
        telling = [name for name in known_as if len(name) >= _SHORTEST and not name.isdecimal()]
        # Matched first and left alone, so that removing “ann” spares “ann.lee”.
        longer = User.objects.filter(username__icontains=user.username).exclude(username__iexact=user.username)
        either = sorted([*telling, *longer.values_list("username", flat=True)], key=len, reverse=True)
        self._pattern = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, either)) or '(?!)'})(?![^\W_])", re.I)

    def rewritten_events(self) -> list[Event]:
        return list(self._rewritten(Event.objects.exclude(action__in=_IDS_ONLY), "data"))

    def rewrite(self, events: list[Event]) -> None:
        """Call inside the transaction that removes the person."""
        Event.objects.bulk_update(events, ["data"], batch_size=200)
        self._rewrite_arguments()
        places: list[tuple[QuerySet[Any], list[str]]] = [
            (Job.objects.all(), ["title", "message", "details"]),
            (Upload.objects.all(), ["name"]),
            (Invitation.objects.all(), ["note"]),
            # Other changes are titled after an entry, which is the corpus's text.
            (Change.objects.filter(title__contains="Imported "), ["title"]),
        ]
        for rows, fields in places:
            rows.bulk_update(list(self._rewritten(rows, *fields)), fields, batch_size=200)

    def _rewrite_arguments(self) -> None:
        for job in list(Job.objects.only("title", "state", "arguments")):
            naming = {key: value for key, value in job.arguments.items() if key in _NAMING_ARGUMENTS}
            if (new := self._without(naming)) != naming:
                if job.is_active:
                    raise Refused(f"The job “{job}” names this person. Let it finish or cancel it, then try again.")
                Job.objects.filter(pk=job.pk).update(arguments=job.arguments | new)

    def _rewritten(self, rows: QuerySet[Any], *fields: str) -> Iterator[Any]:
        for pk, *values in rows.values_list("pk", *fields).iterator():
            if (new := self._without(values)) != values:
                limits = [rows.model._meta.get_field(field).max_length for field in fields]
                cut = [value[:limit] if limit else value for value, limit in zip(new, limits, strict=True)]
                yield rows.model(pk=pk, **dict(zip(fields, cut, strict=True)))

    def _without(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._without(each) for each in value]
        if isinstance(value, dict):
            return {key: each if key in _VOCABULARY else self._without(each) for key, each in value.items()}
        if not isinstance(value, str):
            return value
        if value.lower() in self._names:
            return self._pseudonym
        return self._pattern.sub(lambda found: self._pseudonym if found[0].lower() in self._names else found[0], value)
