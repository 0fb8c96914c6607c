"""What the adjudicator's desk shows of one item."""

from dataclasses import dataclass
from typing import Any

from apps.adjudication import examples, queries
from apps.adjudication.models import Ruling, RulingDraft
from apps.corpus.models import Final, Item
from apps.formats.records import Answer
from apps.people.models import User
from apps.projects.models import Project
from apps.questions import answers
from apps.questions.kinds.kind import Dispute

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
    return Entered(answers.current(answer, project) if answer else None, reason, note, as_example)


def context_of(reader: User, project: Project, item: Item) -> dict[str, Any]:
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
        "annotations": annotations,
        "final": final,
        "final_in_words": kind.describe_briefly(stored.answer) if stored.answer else "",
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
    shown = Dispute(
        text=item.text,
        given={letter: answers.current(each.answer, project) for letter, each in annotations.items()},
        final=stored.answer,
        draft=entered.answer if draft else None,
        has_draft=bool(draft),
        is_draft_outdated=is_outdated,
        decided=draft.decided if draft else (),
    )
    return context | kind.ruling_context(shown)
