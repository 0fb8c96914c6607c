from dataclasses import dataclass

from apps.annotation import unassisted
from apps.annotation.models import SampledItem
from apps.annotation.sampling import serving
from apps.core.wording import counted
from apps.corpus.models import OPEN, Item
from apps.projects.models import Project
from apps.projects.services.people import annotators_of


@dataclass(frozen=True)
class Progress:
    """Of the sample that is being served."""

    question: str
    size: int
    read: int  # at least once without a pre-label, or else discarded or set apart
    fresh: int  # of the others, those that people have dealt with, but not in a way that counts
    why_stuck: list[str]  # sentences about the items that no annotator can be served

    @property
    def is_done(self) -> bool:
        return self.read == self.size

    @property
    def sentence(self) -> str:
        if self.is_done:
            return f"All {counted(self.size, 'item')} of the random sample have been read."
        return f"{self.read:,} of the random sample’s {counted(self.size, 'item')} have been read."

    @property
    def fresh_note(self) -> str:
        note = (
            f"{counted(self.fresh, 'item was,items were')} labelled with a pre-label or without this question. Each "
            "gets one more reading from someone who has not seen it, which changes no final."
        )
        return note if self.fresh else ""


def progress(project: Project) -> Progress | None:
    """None if no sample is being served."""
    if not project.sample_key:
        return None
    size, question = SampledItem.objects.filter(project=project).count(), serving.sampled_question(project)
    states = dict(serving.waiting(project).values_list("pk", "state"))
    if question is None:
        why = f"“{project.sample_key}” is no longer asked, so its sample cannot grow. Stop serving it."
        return Progress(project.sample_key, size, size - len(states), 0, [why])
    begun = [pk for pk, state in states.items() if state != Item.State.NEW]
    unread = states.keys() - unassisted.labelled_among(question, begun)
    closed = {pk for pk in unread if states[pk] not in OPEN}
    return Progress(question.key, size, size - len(unread), len(closed), _why_stuck(project, unread, closed))


def _why_stuck(project: Project, unread: set[int], closed: set[int]) -> list[str]:
    waiting, annotators = serving.waiting(project), annotators_of(project)
    if unread and not annotators:
        return ["The project has no annotator to read it."]
    textless = unread.intersection(waiting.filter(text="").values_list("pk", flat=True))
    stuck = (unread - textless).difference(waiting.filter(serving.IS_HELD).values_list("pk", flat=True))
    for annotator in annotators:
        if stuck:
            stuck.difference_update(serving.available_to(annotator, project).values_list("pk", flat=True))
    reasons = (
        (textless, "{} cannot be read for want of a text. Import the same ids with their texts."),
        (
            stuck & closed,
            "Nobody can give {} a fresh reading: every annotator has seen them, or is a manager or an adjudicator "
            "and can look them up. Invite another annotator.",
        ),
        (
            stuck - closed,
            "Every annotator has skipped or seen {}. Ask them to bring back what they skipped, or invite another.",
        ),
    )
    return [words.format(counted(len(ids), "item")) for ids, words in reasons if ids]
