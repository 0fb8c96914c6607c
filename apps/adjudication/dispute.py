"""What the adjudicator's desk shows of one item."""

from typing import Any

from apps.adjudication import examples, queries, ruling_form
from apps.adjudication.agreed import Groundwork
from apps.adjudication.models import Ruling, RulingDraft
from apps.corpus import arrangement
from apps.corpus.models import Final, Item
from apps.formats.records import Answer
from apps.people.models import User
from apps.projects.models import Project
from apps.questions import answers
from apps.questions.kinds.kind import Dispute

_REASON_KEYS = {Ruling.Reason.MISREADING: "m", Ruling.Reason.AMBIGUOUS: "a", Ruling.Reason.GUIDELINES: "p"}


def _form_values(
    project: Project, answer: Answer | None, remarks: Ruling | RulingDraft | None, as_example: bool
) -> dict[str, Any]:
    reason, note = (remarks.reason, remarks.note) if remarks else ("", "")
    return {
        "answer": answer and answers.current(answer, project),
        "reason": reason,
        "note": note,
        "as_example": as_example,
    }


def context_of(reader: User, project: Project, item: Item) -> dict[str, Any]:
    """The template's context. The form starts from the reader's draft if they have one, and else from the final."""
    annotations = queries.lettered_annotations(item)
    final, posts = Final.objects.filter(item=item).first(), queries.thread(item, reader)
    ruling = queries.decisions().filter(item=item).select_related("by").last()
    if ruling and ruling.outcome == Ruling.Outcome.REOPENED:
        ruling = None
    stored = _form_values(project, final.answer if final else None, ruling, examples.is_example(project, item, ruling))
    draft = RulingDraft.objects.filter(item=item, by=reader).first()
    initial = _form_values(project, draft.answer, draft, draft.as_example) if draft else stored
    if initial == stored and not (draft and draft.decided and project.has_several_questions):
        draft = None
    is_outdated = bool(draft and draft.revision != item.revision)
    marks_text = any(question.kind.marks_text for question in project.question_list)
    context = {
        "item": item,
        "annotations": annotations,
        "final": final,
        "final_in_words": answers.describe(final.answer, project) if final and marks_text else "",
        "shown": arrangement.as_stored(project, item),
        "ruling": ruling,
        "initial": initial,
        "is_example": stored["as_example"],
        "is_draft": bool(draft),
        "draft_is_outdated": is_outdated,
        "posts": posts,
        "has_reachable_annotator": queries.has_reachable_annotator(project, item),
        "flags": [post for post in posts if post.is_open_flag],
        "reasons": _REASON_KEYS.items(),
    }
    given = {letter: answers.current(each.answer, project) for letter, each in annotations.items()}
    if project.has_several_questions:
        ground = Groundwork(project, item, list(given.values()), stored["answer"])
        steps, notes = ruling_form.steps_of(ground, given, draft), ruling_form.notes_of(project, annotations)
        return context | {"steps": steps, "notes": notes}
    key = project.question.key
    shown = Dispute(
        text=item.text,
        given={letter: answer for letter, answer in given.items() if key in answer},
        final=stored["answer"],
        draft=initial["answer"] if draft else None,
        has_draft=bool(draft),
        is_draft_outdated=is_outdated,
        decided=draft.decided if draft else (),
    )
    return context | project.question.kind.ruling_context(shown)


def assets(project: Project) -> dict[str, list[str]]:
    """The stylesheets and scripts that the project's questions need."""
    kinds, several = [question.kind for question in project.question_list], project.has_several_questions
    sheets = dict.fromkeys(sheet for kind in kinds for sheet in kind.stylesheets)
    scripts = dict.fromkeys(script for kind in kinds for script in kind.ruling_scripts)
    # The form's script comes last, since it reads what the controls' own have filled in.
    return {
        "stylesheets": [*sheets, *["steps.css"] * several],
        "scripts": [*scripts, *["js/ruling_steps.js"] * several],
    }
