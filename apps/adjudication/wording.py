"""What an adjudicator is told about an item. Every sentence is read from the stored rows."""

from apps.adjudication import queries
from apps.adjudication.models import Ruling
from apps.adjudication.rules.voting import NAMES
from apps.annotation.models import Flag, Rework
from apps.core.wording import counted
from apps.corpus.models import Final, Item
from apps.formats.records import Answer
from apps.people.models import User
from apps.projects.models import Project
from apps.questions import answers

_STATES = {
    Item.State.NEW: "It waits for annotators.",
    Item.State.PARTIAL: "It waits for another reading.",
    Item.State.NO_TEXT: "It waits for its text.",
    Item.State.DISPUTE: "It is in dispute.",
    Item.State.DISCARDED: "It is discarded, and has no final.",
}


def _in_words(project: Project, answer: Answer) -> str:
    return answers.describe(answer, project)


def describe_state(project: Project, item: Item) -> str:
    final = Final.objects.filter(item=item).first()
    flags = Flag.objects.filter(item=item, is_open=True).count()
    reworks = Rework.objects.filter(item=item, is_open=True).order_by("pk")
    by_rule = f", by the {NAMES[final.source]} rule" if final and final.is_by_rule else ""
    sentences = [
        f"Its final is {_in_words(project, final.answer)}{by_rule}." if final else _STATES.get(Item.State(item.state)),
        *(f"An answer is sent back, with “{each.comment}”." for each in reworks),
        f"It has {counted(flags, 'open flag')}." if flags else None,
    ]
    return " ".join(filter(None, sentences))


def describe_change(project: Project, item: Item, revision: int, reader: User) -> str:
    """What has happened to the item since `revision`. It continues a clause such as "Since this page was loaded, "."""
    if ruling := queries.ruling_since(item, revision):
        what = f"{'you' if ruling.by == reader else ruling.by} {ruling.get_outcome_display()}"
    else:
        what = "it changed"
    return f"{what}. {describe_state(project, item)}"


def describe_ruling(project: Project, ruling: Ruling) -> str:
    """Addressed to whoever made the ruling."""
    said = f"You {ruling.get_outcome_display()}"
    if ruling.answer is not None:
        said += f": {_in_words(project, ruling.answer)}"
    if ruling.outcome != Ruling.Outcome.RETURNED and ruling.replaced not in (None, ruling.answer):
        # Spans are described by their count alone, and "2 spans, in place of 2 spans" would say nothing.
        is_vague = project.has_several_questions or project.question.kind.marks_text
        earlier = "an earlier final" if is_vague else _in_words(project, ruling.replaced)
        said += f", in place of {earlier}"
    return f"{said}. It is an example in the guidelines" if ruling.as_example else said
