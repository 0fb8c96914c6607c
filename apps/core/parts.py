"""The named stretches of an item's text: a conversation's turns, or candidate replies."""

from collections.abc import Iterable
from typing import Any

Parts = list[dict[str, Any]] | None  # each has "id", "speaker", and its "start" and "end" in the item's text
BETWEEN_PARTS = "\n\n"


def join_parts(given: Iterable[tuple[str, str, str]]) -> tuple[str, list[dict[str, Any]]]:
    """From each part's id, speaker and text to the item's text and its parts."""
    texts, parts, start = [], [], 0
    for key, speaker, text in given:
        texts.append(text)
        parts.append({"id": key, "speaker": speaker, "start": start, "end": start + len(text)})
        start += len(text) + len(BETWEEN_PARTS)
    return BETWEEN_PARTS.join(texts), parts
