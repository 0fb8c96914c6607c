"""A verdict's figures, unrounded, for JSON and for spreadsheets."""

from collections.abc import Iterator, Sequence
from typing import Any

from apps.agreement.measures.estimate import Estimate
from apps.analysis.verdict import wording
from apps.analysis.verdict.confusions import Confusions, title
from apps.analysis.verdict.judging import Verdict

Row = dict[str, Any]
_FIGURES = ("with_people", "among_people", "difference")


def as_json(verdict: Verdict) -> Row:
    scores = verdict.evidence.scores
    alphas = {f"alpha_{side}": each for side, each in vars(verdict.alphas).items()} if verdict.alphas else {}
    figures = {name: each.as_json() for name, each in (_agreement(verdict) | alphas).items()}
    return _result(verdict) | {
        "sentence": wording.sentence(verdict),
        "cautions": [*wording.warnings([verdict]), *wording.cautions(verdict)],
        "agreement": {"measure": scores.measure.name, **figures} if scores else None,
        "people": people(verdict),
        "left_out": dict(verdict.evidence.left_out),
        "independence": verdict.evidence.how,
    }


def _result(verdict: Verdict) -> Row:
    test = verdict.test
    return {
        "tagger": verdict.source.name,
        "question": verdict.source.question.key,
        "epsilon": verdict.epsilon,
        "winning_rate": test.winning_rate if test else None,
        "advantage_probability": test.advantage_probability if test else None,
        "passed": test.passed if test else None,
        "reason": wording.reason(verdict) or None,
        "n": verdict.evidence.items,
        "abstentions": verdict.evidence.abstentions,
        "tries": verdict.tries,
    }


def _agreement(verdict: Verdict) -> dict[str, Estimate]:
    scores = verdict.evidence.scores
    return {name: getattr(scores, name) for name in _FIGURES} if scores else {}


def people(verdict: Verdict) -> list[Row]:
    """The busiest first. Someone with too few items has no test."""
    scores, test = verdict.evidence.scores, verdict.test
    if not scores:
        return []
    wins = scores.wins
    person_wins, tagger_wins = 1 - wins.model_alone / wins.items, wins.advantage
    rows = [
        {"person": name, "n": n, "person_wins": own, "tagger_wins": other}
        | dict.fromkeys(("p", "p_adjusted", "rejected"))
        for name, n, own, other in zip(
            verdict.names, wins.items.tolist(), person_wins.tolist(), tagger_wins.tolist(), strict=True
        )
    ]
    if test:
        columns = (each.tolist() for each in (test.people, test.p, test.adjusted_p, test.is_rejected))
        for at, p, adjusted, is_rejected in zip(*columns, strict=True):
            rows[at] |= {"p": p, "p_adjusted": adjusted, "rejected": is_rejected}
    return sorted(rows, key=lambda row: (-row["n"], row["person"]))


def of_taggers(verdicts: Sequence[Verdict]) -> Iterator[Row]:
    for verdict in verdicts:
        scores, figures = verdict.evidence.scores, _agreement(verdict)
        row = _result(verdict) | {"measure": scores.measure.name if scores else None}
        for name in _FIGURES:
            figure = figures.get(name)
            value, (low, high) = (figure.value, figure.ci) if figure and figure.ci else (None, (None, None))
            row |= {name: value, f"{name}_low": low, f"{name}_high": high}
        yield row


def of_people(verdict: Verdict) -> Iterator[Row]:
    yield from ({"tagger": verdict.source.name, "epsilon": verdict.epsilon, **row} for row in people(verdict))


def of_cells(verdict: Verdict, found: Confusions) -> Iterator[Row]:
    for (theirs, own), items in sorted(found.cells.items(), key=lambda each: (-len(each[1]), each[0])):
        gave = {"people_gave": title(theirs), "tagger_gave": title(own)}
        yield {"tagger": verdict.source.name, **gave, "items": len(items)}
