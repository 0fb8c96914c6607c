"""Readings from the layouts in which the literature prints them."""

from apps.agreement.measures.choices import summarise


def from_items(items):
    """A row per item and a column per annotator; None where there is no reading."""
    return [
        (item, f"a{annotator}", answer if isinstance(answer, frozenset) else str(answer))
        for item, row in enumerate(items)
        for annotator, answer in enumerate(row)
        if answer is not None
    ]


def summary_of(items, scale="nominal", **options):
    return summarise(from_items(items), scale=scale, **options)


def value_of(measure, items, scale="nominal", **options):
    return summary_of(items, scale, **options).measures[measure].value
