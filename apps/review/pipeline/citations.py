"""A post as a proposal's evidence names it."""

import zlib
from collections.abc import Mapping
from typing import Any

# Why a post speaks against a proposal, unless it is a moderator's mark.
DEFENDS, UNTELLING = "defends", "untelling"


def checksum(text: str) -> int:
    """Enough to notice a change, and too short to identify a text that has since expired."""
    return zlib.crc32(text.encode(errors="surrogatepass"))


def words_in(citation: Mapping[str, Any], text: str) -> list[list[Any]]:
    """[start, end, weight] of the words that weighed most, or none if this is not the text that the model read."""
    return citation.get("words", []) if citation.get("checksum") == checksum(text) else []
