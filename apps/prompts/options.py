"""The settings of a run, as `--set` and the API give them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from apps.core.errors import Refused
from apps.taggers.catalogue import Setting

ALL, READ_ONLY, WITHOUT_FINAL = "all", "read", "without-final"
SETTINGS = {
    "items": Setting("Items", ALL, choices=(ALL, READ_ONLY, WITHOUT_FINAL)),
    "cap": Setting("Cap on tokens", None, bounds=(1, 10**12)),
    "parallel": Setting("Calls at once", 4, bounds=(1, 64)),
    "invalid": Setting("Invalid replies", "keep", choices=("keep", "ask-again")),
    "max_tokens": Setting("Longest reply", None, bounds=(1, 10**6)),
}


@dataclass(frozen=True)
class Options:
    items: str = ALL
    cap: int | None = None
    parallel: int = SETTINGS["parallel"].default
    invalid: str = "keep"

    @property
    def asks_again(self) -> bool:
        return self.invalid == "ask-again"


def parse(given: Mapping[str, Any]) -> tuple[Options, int | None]:
    """Also gives `max_tokens` as `drafts.changed` takes it: it shapes the replies, so it belongs to the version."""
    if unknown := given.keys() - SETTINGS.keys():
        raise Refused(f"The llm tagger has no setting “{min(unknown)[:80]}”. It has: {', '.join(SETTINGS)}.")
    values = {key: SETTINGS[key].parse(key, value) for key, value in given.items()}
    max_tokens = (values.pop("max_tokens") or 0) if "max_tokens" in values else None
    return Options(**values), max_tokens


def parse_for_version(given: Mapping[str, Any]) -> int | None:
    """Returns `max_tokens`, the only setting that a version keeps."""
    max_tokens = parse(given)[1]
    if others := given.keys() - {"max_tokens"}:
        raise Refused(f"“{min(others)}” is a setting of one run, so give it when you pre-label.")
    return max_tokens
