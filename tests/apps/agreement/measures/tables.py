"""Readings from the layouts in which the literature prints them."""

import numpy as np

from apps.agreement.measures import choices
from apps.agreement.measures.patterns import numbered, reading_patterns


def summarise(readings, **options):
    """From (item, annotator, answer) triples."""
    (annotators, annotator), (answers, answer) = (numbered([row[at] for row in readings]) for at in (1, 2))
    item = np.array([row[0] for row in readings], dtype=np.int64)
    return choices.summarise(reading_patterns(item, annotator, answer, annotators, answers), **options)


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
