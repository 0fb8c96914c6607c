"""Pairs of replies from an invented ferry's help desk, with several questions. The texts are model-written, and the
readers are simulated: they lean towards the reply shown first, and new ones are more lenient."""

import random
from pathlib import Path
from typing import Any

from apps.annotation import traits
from apps.core.parts import join_parts
from apps.exchange.importing.writing import write_chunk
from apps.formats.records import Annotation, Answer, Record, Retest
from apps.jobs.tally import Tally
from apps.people.models import User
from apps.projects.models import Project
from apps.projects.services.guidelines import write_guidelines
from apps.projects.services.projects import create_project

SLUG = "demo-replies"
_CANDIDATES = ("model_a", "model_b")
_FAULTS = ("wrong", "vague", "rude")
_GAPS = ("slight", "clear", "large")
_QUESTIONS: list[dict[str, Any]] = [
    {"key": "better", "kind": "label", "prompt": "Which reply is better?", "labels": [*_CANDIDATES, "tie"]},
    {
        "key": "gap",
        "kind": "scale",
        "prompt": "By how much?",
        "labels": list(_GAPS),
        "ends": ["Either would do", "Only one is fit to send"],
        "when": {"better": list(_CANDIDATES)},
    },
    {
        "key": "faults",
        "kind": "labels",
        "prompt": "What is the matter with the other one?",
        "labels": list(_FAULTS),
        "when": {"gap": ["clear", "large"]},
    },
    {"key": "note", "kind": "text", "prompt": "Anything to add?", "required": False},
]
_EXPERIENCE = {f"synthetic-rater-{number}": "new" if number % 2 else "seasoned" for number in range(1, 11)}
_READINGS, _UNREAD = 5, 6
_GUIDELINES = """Choose the reply that a passenger would rather get. All the texts here are invented.

A reply that is **wrong** is worse than one that is **vague** or **rude**. Length alone makes no reply better."""


def create(actor: User) -> Project:
    project = create_project(actor=actor, slug=SLUG, name="Help desk replies (synthetic demo)", questions=_QUESTIONS)
    write_guidelines(actor=actor, project=project, text=_GUIDELINES)
    lines = (Path(__file__).parent / "replies.tsv").read_text(encoding="utf-8").splitlines()
    chance = random.Random(0)
    records = [_record(n, line, chance, is_read=n <= len(lines) - _UNREAD) for n, line in enumerate(lines, 1)]
    write_chunk(actor=actor, project=project, records=records, tally=Tally())
    raters = User.objects.filter(username__in=_EXPERIENCE)
    traits.save(project, {rater.pk: {"experience": _EXPERIENCE[rater.username]} for rater in raters}, None)
    return project


def _record(number: int, line: str, chance: random.Random, *, is_read: bool) -> Record:
    """A line holds a passenger's question, a good reply, another reply, and that one's fault if it has any."""
    asked, good, other, fault = line.replace("\\n", "\n").split("\t")
    best, worst = chance.sample(_CANDIDATES, 2)
    replies = sorted([(best, best, good), (worst, worst, other)])
    text, parts = join_parts([("question", "passenger", asked), *replies])
    record = Record(text, f"pair-{number}", {"source": "synthetic"}, parts=parts)
    for rater in chance.sample(sorted(_EXPERIENCE), _READINGS if is_read else 0):
        order = chance.sample(_CANDIDATES, 2)
        first, again = (_answer(chance, rater, best, order[0], fault) for _ in range(2))
        retests = [Retest(again)] if chance.random() < 0.2 else []
        record.annotations.append(Annotation(rater, first, retests=retests, shown_order=order))
    return record


def _answer(chance: random.Random, rater: str, best: str, shown_first: str, fault: str) -> Answer:
    if not fault:
        return {"better": "tie"} if chance.random() < 0.6 else {"better": shown_first, "gap": "slight"}
    if chance.random() < 0.05:
        return {"better": shown_first, "gap": "slight"}
    is_lenient = _EXPERIENCE[rater] == "new" and chance.random() < 0.3
    gap = _GAPS[(1 if fault == "vague" else 2) - is_lenient]
    return {"better": best, "gap": gap} | ({} if gap == "slight" else {"faults": [fault]})
