"""The two answers that an address tagger gives."""

from collections.abc import Sequence

from workers.nlp.contract import Example, ScoredAnswer

ADDRESS = "address"
REFERENCE = "reference"


def scored(address_probability: float) -> ScoredAnswer:
    if address_probability > 0.5:
        return ScoredAnswer({"label": ADDRESS}, float(address_probability))
    return ScoredAnswer({"label": REFERENCE}, float(1 - address_probability))


def label_of(example: Example) -> str | None:
    return (example.answer or {}).get("label")


def usable(finals: Sequence[Example]) -> list[Example]:
    """Without "not a name" and "too little context", which the paper also sets apart (section 2.1)."""
    return [final for final in finals if label_of(final) in (ADDRESS, REFERENCE)]
