"""Ordering the requests sent from one form, since one that timed out may reach the server after its retry."""

import re
from dataclasses import dataclass
from typing import Self

from django.http import HttpRequest

KEY_FIELD = "idempotency_key"
NUMBER_FIELD = "lost_replies"
MAX_LENGTH = 64
_STORED_FORM = re.compile(r"([\w-]{1,50})/([0-9]{1,9})")


@dataclass(frozen=True)
class Attempt:
    """Stored as “key/number” with the row that it saved. API requests have no key, and are never ordered."""

    key: str = ""  # new each time a form is shown, so it also tells two tabs apart
    number: int = 0  # how many earlier tries got no reply

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        return cls.read(f"{request.POST.get(KEY_FIELD, '')}/{request.POST.get(NUMBER_FIELD, 0)}")

    @classmethod
    def read(cls, written: str) -> Self:
        found = _STORED_FORM.fullmatch(written)
        return cls(found[1], int(found[2])) if found else cls()

    def __str__(self) -> str:
        return f"{self.key}/{self.number}" if self.key else ""

    def follows(self, stored: str) -> bool:
        other = self.read(stored)
        return self.key == other.key and self.number > other.number

    def precedes(self, stored: str) -> bool:
        return self.read(stored).follows(str(self))


NO_ATTEMPT = Attempt()
