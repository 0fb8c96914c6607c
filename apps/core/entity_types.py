"""The usual spellings of the types that stock NER models give."""

from collections.abc import Sequence

ALIASES = [
    {"per", "pers", "person"},
    {"loc", "location"},
    {"org", "organisation", "organization"},
    {"misc", "miscellaneous"},
]


def spelt_as(labels: Sequence[str], name: str) -> str:
    """The project's label for a stock model's type, or else the type's own name."""
    folded = name.casefold()
    for same in {folded}, next((group for group in ALIASES if folded in group), set()):
        if found := [label for label in labels if label.casefold() in same]:
            return name if name in found else found[0]
    return name
