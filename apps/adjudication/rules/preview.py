"""What a rule would do to the disputes, as plain data for the page, the command and the API. Nothing is saved."""

import heapq
from collections import Counter
from typing import Any

from django.db.models import Count
from django.utils import timezone

from apps.adjudication import disputes
from apps.adjudication.rules import queries
from apps.adjudication.rules.voting import DAWID_SKENE, MAJORITY, MEDIAN, NAMES, Verdict, Voter
from apps.agreement.table import decoded
from apps.core.db.json_conditions import AnswerText
from apps.core.wording import counted, percent
from apps.corpus.models import Final, Item
from apps.corpus.queries import state_counts
from apps.formats.records import Answer
from apps.jobs.running import Progress
from apps.projects.models import Project
from apps.questions.answers import labels_in
from apps.questions.models import Question

Preview = dict[str, Any]
_SETTLED_EXAMPLES, _STAYING_EXAMPLES = 4, 2


class _LabelTally:
    """How many answers to one question have each label."""

    def __init__(self, question: Question) -> None:
        self.question, self.answers, self.labels = question, 0, Counter[str]()

    def add(self, answer: Answer, times: int = 1) -> None:
        if answer.get(self.question.key) is not None:
            self.answers += times
            for label in labels_in(answer, self.question):
                self.labels[label] += times


def compute(project: Project, rule: str, progress: Progress = lambda *step: None) -> Preview:
    progress(0, 0, "Reading the answers")
    voter, total = Voter(project, rule), state_counts(project)[Item.State.DISPUTE]
    added = [_LabelTally(each) for each in project.question_list if each.key in voter.rules and each.kind.has_labels]
    stays, remarks, sources, done = Counter[tuple[str, str]](), Counter[str](), Counter[str](), 0
    settled: list[tuple[int, int, Verdict]] = []
    staying: list[tuple[int, int, Verdict]] = []
    for ids in disputes.id_chunks(project):
        progress(done, max(total, done), "Going through the disputes")
        for pk, _, verdict in queries.verdicts(voter, ids):
            done += 1
            # Examples are drawn at random, since a file's first items are seldom typical.
            (staying if verdict.why else settled).append((project.draw("example", str(pk), 2**62), pk, verdict))
            if verdict.answer is None:
                stays[verdict.question, str(verdict.why)] += 1
                continue
            sources[verdict.source] += 1
            remarks.update(map(str, verdict.remarks))
            for tally in added:
                tally.add(verdict.answer)
        settled, staying = heapq.nsmallest(_SETTLED_EXAMPLES, settled), heapq.nsmallest(_STAYING_EXAMPLES, staying)
    return {
        "rule": rule,
        "at": timezone.now().isoformat(),
        "disputes": done,
        "settles": sources.total(),
        "sources": dict(sources),
        "stays": [{"question": key, "reason": why, "items": count} for (key, why), count in stays.most_common()],
        "remarks": [{"remark": remark, "items": count} for remark, count in remarks.most_common()],
        "questions": [
            {"key": each.key, "rule": voter.rules.get(each.key), "how": _how(voter, each)}
            for each in project.asked_questions
        ],
        "cautions": _cautions(voter),
        "labels": [_shares(tally) for tally in added],
        "examples": [
            {"item": pk, "answer": verdict.answer, "question": verdict.question, "reason": str(verdict.why or "")}
            for _, pk, verdict in (*settled, *staying)
        ],
    }


def _how(voter: Voter, question: Question) -> str:
    kind, rule = question.kind, voter.rules.get(question.key)
    if not kind.makes_disputes:
        return "Never in dispute. The final has it only if every reader wrote the same."
    if rule is None:
        return f"No rule suits {kind.noun}s, so an item on which they differ stays for an adjudicator."
    how = {
        (MAJORITY, True): f"The {kind.noun} given most often.",
        (MAJORITY, False): f"Each {kind.noun} that more than half gave.",
        (MEDIAN, True): "The middle reading on the scale.",
        (DAWID_SKENE, True): f"The likeliest {kind.noun}.",
        (DAWID_SKENE, False): f"Each {kind.noun} that likely applies.",
    }[rule, kind.is_single]
    instead = "" if rule == voter.rule else f"By majority, since {NAMES[voter.rule]} does not suit it. "
    return instead + how + (" Only where the settled answers ask it, and among those asked." if question.when else "")


def _cautions(voter: Voter) -> list[str]:
    found = []
    for key, fit in voter.posteriors.items():
        about = f"{key}: " if voter.project.has_several_questions else ""
        if fit.reason:
            found.append(f"{about}{fit.reason}")
        elif fit.is_thin:
            found.append(
                f"{about}{counted(fit.readings, 'reading')} by {counted(fit.readers, 'reader')} are few for a model of "
                "each reader’s errors, so its posteriors are surer than they should be."
            )
    return found


def _shares(added: _LabelTally) -> dict[str, Any]:
    question, now = added.question, _LabelTally(added.question)
    finals = Final.objects.filter(project=question.project_id).annotate(value=AnswerText("answer", key=question.key))
    rows = dict(finals.values_list("value").annotate(count=Count("*")))
    for answer, times in zip(decoded(list(rows)), rows.values(), strict=True):
        now.add(answer, times)
    return {
        "question": question.key,
        "finals": now.answers,
        "added": added.answers,
        "labels": [
            {"label": name, "finals": now.labels[name], "added": added.labels[name]}
            for name in question.label_names
            if now.labels[name] or added.labels[name]
        ],
    }


def share_rows(shares: dict[str, Any]) -> list[tuple[str, list[str]]]:
    """For each label, its count and share among the finals now, those that would be added, and both together."""

    def cell(count: int, of: int) -> str:
        return f"{count:,} ({percent(count / of, 0)})" if of else "0"

    totals = (shares["finals"], shares["added"], shares["finals"] + shares["added"])
    return [
        (row["label"], list(map(cell, (row["finals"], row["added"], row["finals"] + row["added"]), totals)))
        for row in shares["labels"]
    ]


def headline(preview: Preview) -> str:
    name, total = NAMES[preview["rule"]], preview["disputes"]
    if not total:
        return "No item is in dispute."
    return f"The {name} rule would settle {preview['settles']:,} of {counted(total, 'dispute')}."


def stay_in_words(project: Project, question: str, reason: str) -> str:
    return f"{question}: {reason}" if question and project.has_several_questions else reason
