"""Keeps the adjudicated examples in the guidelines in step with their items' rulings.

An example is identified by its quotation, since the guidelines are one text that a manager can edit and reorder.
"""

from django.db.models import QuerySet

from apps.adjudication import example_text, queries
from apps.adjudication.example_text import Example
from apps.adjudication.models import Ruling
from apps.corpus.models import Item
from apps.people.models import User
from apps.projects.models import Project
from apps.projects.services.guidelines import revise_examples
from apps.questions import answers


def _quote(item: Item) -> str:
    return example_text.quote_of(item.text, item.mention_start, item.mention_end)


def _example(project: Project, ruling: Ruling) -> Example:
    answer = answers.describe(ruling.answer or {}, project, ruling.item.text)
    return example_text.example_of(_quote(ruling.item), answer, ruling.note)


def _ever_examples(project: Project) -> QuerySet[Ruling]:
    return Ruling.objects.filter(item__project=project, as_example=True)


def _wanted(project: Project, examples: QuerySet[Ruling]) -> dict[str, list[Example]]:
    """The examples that each quotation should have: several if items share a text, none if it is no longer one."""
    rulings = queries.decisions().filter(item__in=examples.values("item")).select_related("item")
    wanted: dict[str, list[Example]] = {}
    for ruling in {each.item_id: each for each in rulings}.values():
        wanted.setdefault(_quote(ruling.item), []).extend([_example(project, ruling)] if ruling.as_example else [])
    return wanted


def is_example(project: Project, item: Item, ruling: Ruling | None) -> bool:
    """Whether the ruling in force made the item an example, and no manager has taken that out since."""
    if not (ruling and ruling.as_example):
        return False
    quote = _quote(item)
    return any(each.quote == quote for each in example_text.found_in(project.guidelines))


def update_for_ruling(project: Project, ruling: Ruling, before: Ruling | None) -> None:
    """Add, correct or take out the example of an item that has just been ruled on. `before` is the previous ruling."""
    was_example = bool(before and before.as_example)
    if not (ruling.as_example or was_example):
        return
    new = _example(project, ruling) if ruling.as_example else None
    reworded = None if before and was_example and before.note == ruling.note else new

    def rewrite(text: str) -> str:
        wanted = _wanted(project, _ever_examples(project).filter(item__text=ruling.item.text))
        text = example_text.corrected(text, wanted, reworded=reworded)
        is_missing = new and not any(each[:2] == new[:2] for each in example_text.found_in(text))
        return example_text.added(text, new) if new and is_missing else text

    change = "Took out" if not new else "Corrected" if is_example(project, ruling.item, before) else "Added"
    action = "guidelines.example_added" if change == "Added" else "guidelines.examples_corrected"
    revise_examples(ruling.by, project, rewrite, summary=f"{change} an adjudicated example", action=action)


def with_current_rulings(project: Project, guidelines: str) -> str:
    """The guidelines with every example corrected to its current ruling and the current label names."""
    return example_text.corrected(guidelines, _wanted(project, _ever_examples(project)))


def update_label_names(*, actor: User, project: Project) -> None:
    """Call in the transaction that finishes renaming or merging labels."""
    project.forget_labels()
    revise_examples(
        actor,
        project,
        lambda text: with_current_rulings(project, text),
        summary="Gave the adjudicated examples the labels’ new names",
        action="guidelines.examples_corrected",
    )
