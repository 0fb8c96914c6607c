import itertools

import numpy as np
import pytest

from apps.core.words import split_words
from apps.gazetteer.matching import ALWAYS, NEVER, Matcher, Pattern
from workers.nlp.tybert.decoding import best_path, decode
from workers.nlp.tybert.tags import WordRun, to_spans, to_tags, without_overlaps

TEXT = "in New York Times today"
TYPES = ["LOC", "ORG"]
# O, B-LOC, I-LOC, B-ORG, I-ORG: "New York" is a place, or failing that an organisation.
PROBABILITIES = np.array(
    [[1, 0, 0, 0, 0], [0.1, 0.6, 0, 0.3, 0], [0.1, 0, 0.7, 0, 0.2], [0.9, 0, 0.05, 0, 0.05], [1, 0, 0, 0, 0]]
)


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize(
    ("lines", "spans"),
    [
        ([], [("New York", "LOC")]),
        ([Pattern("Times", "ORG")], [("New York", "LOC")]),
        ([Pattern("today", "DATE", ALWAYS)], [("New York", "LOC"), ("today", "DATE")]),
        ([Pattern("New York", "ORG", ALWAYS)], [("New York", "ORG")]),
        (
            [Pattern("New York", "LOC", ALWAYS), Pattern("York Times today", "X", ALWAYS)],
            [("New", "LOC"), ("York Times today", "X")],
        ),
        ([Pattern("New York", "", NEVER)], []),
        ([Pattern("New York Times", "", NEVER)], []),
        ([Pattern("York", "", NEVER)], [("New York", "LOC")]),
        ([Pattern("New York", "ORG", NEVER)], [("New York", "LOC")]),
        ([Pattern("New York", "LOC", NEVER)], [("New York", "ORG")]),
        ([Pattern("New York", "LOC", NEVER), Pattern("New York", "ORG", NEVER)], []),
        ([Pattern("New York", "ORG", ALWAYS), Pattern("New York Times", "", NEVER)], [("New York", "ORG")]),
        ([Pattern("New York", "ORG", ALWAYS), Pattern("New York", "", NEVER, ("today",))], []),
    ],
)
def test_always_and_never_are_enforced_and_hints_are_not(lines, spans, strict):
    scored = decode(PROBABILITIES, split_words(TEXT), TYPES, Matcher(lines).find(TEXT), strict=strict)
    assert [(TEXT[span["start"] : span["end"]], span["label"]) for span in scored.answer["spans"]] == spans


def test_the_score_is_that_of_the_least_certain_word_that_no_entry_settled():
    def score(*lines):
        return decode(PROBABILITIES, split_words(TEXT), TYPES, Matcher(lines).find(TEXT), strict=True).score

    assert score() == pytest.approx(0.6)
    assert score(Pattern("New York", "ORG", ALWAYS)) == pytest.approx(0.9)


def test_the_best_path_is_the_best_of_all_well_formed_ones():
    paths = [list(tags) for tags in itertools.product(range(5), repeat=4) if to_tags(to_spans(tags), 4) == list(tags)]
    for scores in np.random.default_rng(0).normal(size=(20, 4, 5)):
        assert best_path(scores) == max(paths, key=lambda tags: scores[range(4), tags].sum())


def test_of_overlapping_finals_the_longest_stays_and_then_the_earliest():
    spans = [WordRun(1, 2, 0), WordRun(0, 3, 1), WordRun(5, 7, 0), WordRun(4, 6, 1), WordRun(8, 8, 0)]
    assert without_overlaps(spans) == [WordRun(0, 3, 1), WordRun(4, 6, 1)]
