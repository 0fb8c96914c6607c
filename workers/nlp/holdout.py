"""Choosing finals to score on where no test split is given. The choice is by a hash of the text, so it repeats."""

import hashlib
from collections.abc import Sequence

from workers.nlp.contract import Example

FEWEST_FINALS = 80  # below this, none can be spared
SHARE = 0.1
# Past a thousand finals the share falls, as far as one in 25: the rest is better spent on learning.
USUAL_TEXTS, SMALLEST_SHARE, MOST_TEXTS = 100, 0.04, 1_000


def hold_out(finals: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """(to learn from, to score on). Finals with the same text stay together."""
    texts = sorted({final.text for final in finals}, key=hash_fraction)
    if len(texts) < FEWEST_FINALS:
        return list(finals), []
    most = min(MOST_TEXTS, max(USUAL_TEXTS, round(SMALLEST_SHARE * len(texts))))
    held = {text for text in texts[:most] if hash_fraction(text) < SHARE}
    return [final for final in finals if final.text not in held], [final for final in finals if final.text in held]


def sample(finals: Sequence[Example], most: int) -> list[Example]:
    """Finals to score a model on that learned from none of them. It begins with those that `hold_out` would choose."""
    return sorted(finals, key=lambda final: hash_fraction(final.text))[:most]


def hash_fraction(text: str) -> float:
    """A number from 0 to 1 that looks random, and is always the same for one text."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:6]) / 2**48
