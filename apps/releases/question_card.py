"""The sections of a data card that are about one question."""

from collections.abc import Iterator, Sequence

from django.utils import timezone

from apps.agreement.scoring import scoring_of
from apps.core.markdown import literal
from apps.core.wording import counted, joined, percent
from apps.releases import methods
from apps.releases.findings import Findings
from apps.releases.prose import interval, table


def introduction(found: Findings) -> Iterator[str]:
    question, tally = found.question, found.tally
    prompt = "" if question.prompt == question.key else f"Prompt: “{question.prompt}” "
    yield literal(f"{prompt}It took {methods.what_is_asked(question)}.")
    if question.ends:
        yield literal(f"The scale runs from “{question.ends[0]}” to “{question.ends[-1]}”.")
    yield literal(" ".join(found.who_was_asked()))
    if tally.never_asked:
        more = tally.never_asked - len(tally.first_never_asked)
        named = joined([*tally.first_never_asked, *([f"{more:,} more"] if more else [])])
        yield literal(f"Never asked, so no answer on their lines has the key: {named}.")


def labels(found: Findings, splits: Sequence[str]) -> Iterator[str]:
    question = found.question
    about = {label.name: label.description for label in question.label_list if not label.set_apart}
    head, rows = ["Label", "Meaning"], [[name, meaning] for name, meaning in about.items()]
    words = 2 if any(about.values()) else 1
    yield f"The {question.kind.noun if question.kind.marks_text else 'item'}s with each label, by their finals."
    counts = [[*row[:words], *(found.labels[split][row[0]] for split in splits)] for row in rows]
    yield table([*head[:words], *splits], counts, words=words)
    yield from _shares(found)
    if found.posteriors:
        yield literal(" ".join(methods.soft_label_sentences(found.posteriors)))


def _shares(found: Findings) -> Iterator[str]:
    question, tally = found.question, found.tally
    if not tally.disputed:
        return
    which = f"the {counted(tally.items, 'answered item')}" if found.project.has_several_questions else "the items"
    yield (
        f"The share of {which} with each label, without the {counted(tally.disputed, 'disputed item')} and "
        "with them. By majority, a disputed item has a label if more than half of its readers gave it; by votes, "
        "each reader’s answer counts as an equal part of the item."
    )
    rows = [
        [
            name,
            percent(tally.by_final[name] / tally.finals) if tally.finals else "no finals",
            percent((tally.by_final[name] + tally.by_majority[name]) / tally.items),
            percent((tally.by_final[name] + tally.by_votes.get(name, 0)) / tally.items),
        ]
        for name in question.label_names
        if name not in question.set_apart_labels or name in tally.by_votes
    ]
    if tally.no_majority and question.kind.is_single:
        rows.append(["(no majority)", "", percent(tally.no_majority / tally.items), ""])
    yield table(["Label", "Finals only", "With disputed, by majority", "With disputed, by votes"], rows)


def merges(found: Findings) -> Iterator[str]:
    if not found.merges:
        return
    scoring = scoring_of(found.question)
    yield "### Merged labels"
    yield (
        "The files and the figures above have the labels as they are after merging, in finals and in readers’ "
        "answers alike. So a final whose `source` is `unanimous` may have been a dispute before. Each figure "
        "below rests on the readings that there were at the time."
    )
    rows = []
    for merge in found.merges:
        each = merge.before.measures[scoring.headline]
        figure = f"{each.value:.2f} ({interval(each.ci)})" if each.ci else "undefined"
        rows.append([merge.label, merge.into, timezone.localdate(merge.at).isoformat(), figure, merge.before.items])
    yield table(["Label", "Merged into", "On", f"{scoring.titles[scoring.headline]} before", "Items"], rows, words=3)


def agreement(found: Findings, settling: str) -> Iterator[str]:
    """`settling` is as `methods.settling` gives it."""
    scoring = scoring_of(found.question)
    estimates = [(title, found.agreement.measures[name]) for name, title in scoring.titles.items()]
    if any(estimate.ci for _, estimate in estimates):
        yield (
            f"Of the whole project, items left out of the release included, from blind readings before {settling}. "
            + literal(scoring.about_measures)
        )
        rows = [
            (title, f"{each.value:.2f}", interval(each.ci), each.n)
            if each.ci
            else (title, "undefined", each.reason, each.n)
            for title, each in estimates
        ]
        yield table(["Measure", "Value", "95% interval", "Items"], rows)
        yield found.agreement.kappa_note
    else:
        yield literal(" ".join(methods.agreement_sentences(found, settling)))
    yield literal(" ".join(found.of_the_readers()))
