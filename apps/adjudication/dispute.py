"""What the adjudicator's desk shows of one item."""

from dataclasses import dataclass
from typing import Any

from apps.adjudication import examples, queries
from apps.adjudication.comparison import compare_labels, compare_spans
from apps.adjudication.models import Ruling, RulingDraft
from apps.corpus.models import Final, Item
from apps.formats.records import Answer
from apps.people.models import User
from apps.projects.models import Project
from apps.questions.answers import labels_in
from apps.questions.renaming import renamed

_REASON_KEYS = {Ruling.Reason.MISREADING: "m", Ruling.Reason.AMBIGUOUS: "a", Ruling.Reason.GUIDELINES: "p"}


@dataclass(frozen=True)
class Entered:
    """What the form holds when it opens."""

    answer: Answer | None
    reason: str
    note: str
    as_example: bool


def _entered(project: Project, answer: Answer | None, source: Ruling | RulingDraft | None, as_example: bool) -> Entered:
    reason, note = (source.reason, source.note) if source else ("", "")
    return Entered(renamed(answer, project.question.current_names) if answer else None, reason, note, as_example)


def dispute(reader: User, project: Project, item: Item) -> dict[str, Any]:
    """The template's context. The form opens on the reader's draft or, without one, on what stands."""
    kind, annotations = project.question.kind, queries.lettered_annotations(item)
    final, posts = Final.objects.filter(item=item).first(), queries.thread(item, reader)
    ruling = queries.deciding().filter(item=item).select_related("by").last()
    if ruling and ruling.outcome == Ruling.Outcome.REOPENED:
        ruling = None
    stored = _entered(project, final.answer if final else None, ruling, examples.is_example(project, item, ruling))
    draft = RulingDraft.objects.filter(item=item, by=reader).first()
    entered = _entered(project, draft.answer, draft, draft.as_example) if draft else stored
    if entered == stored:
        draft = None
    is_outdated = bool(draft and draft.revision != item.revision)
    context = {
        "item": item,
        "kind": kind,
        "question": project.question.prompt,
        "annotations": annotations,
        "final": final,
        "ruling": ruling,
        "entered": entered,
        "is_example": stored.as_example,
        "is_draft": bool(draft),
        "draft_is_outdated": is_outdated,
        "posts": posts,
        "can_be_asked": queries.can_be_asked(project, item),
        "flags": [post for post in posts if post.is_open_flag],
        "reasons": _REASON_KEYS.items(),
    }
    answers = {letter: renamed(each.answer, project.question.current_names) for letter, each in annotations.items()}
    if kind.key == "spans":
        spans = {letter: answer["spans"] for letter, answer in answers.items()}
        comparison = compare_spans(item.text, spans, stored.answer["spans"] if stored.answer else None)
        if draft and entered.answer:
            comparison["editor"]["draft"] = {**entered.answer, "decided": draft.decided, "isOutdated": is_outdated}
        return context | {"comparison": comparison}
    context |= compare_labels(
        {letter: kind.labels_in(each) for letter, each in answers.items()}, project.question.label_list
    )
    context["kept"] = labels_in(stored.answer, project)
    if entered.answer:
        chosen = kind.labels_in(entered.answer)
        return context | {"chosen": chosen, "is_none_chosen": not chosen}
    return context | {"chosen": context["agreed"] if kind.key == "labels" and not draft else []}
