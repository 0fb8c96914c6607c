"""The items that a prompt shows: those chosen as its examples, and those that its wording quotes."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from django.db.models import Q
from django.db.models.functions import Length

from apps.adjudication import example_text
from apps.corpus.models import Final, Item
from apps.corpus.queries import usable_finals
from apps.corpus.withholding import withheld_ids, withheld_texts
from apps.projects.models import Project
from apps.prompts.prompt import Example
from apps.questions import answers
from apps.questions.models import Question
from apps.splits.assignment import text_digest
from apps.splits.queries import tested_texts

MOST_EXAMPLES = 6
# In characters. The examples are paid for again with every item.
_LONGEST, _LONGEST_TOGETHER = 3000, 6000
# The best first. No person chose a final that a rule made.
_SOURCES = (Final.Source.ADJUDICATED, Final.Source.UNANIMOUS, Final.Source.IMPORTED, Final.Source.SINGLE)
_CONSIDERED = 2000  # finals of each source
_FINALS_PER_FILLER = 10  # an example cannot be scored on, so finals that nobody ruled on are used sparingly
_DISTINCTIVE = 16  # letters and digits; a shorter text may be in the guidelines by chance
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def _eligible(project: Project, quoted: Collection[str]) -> Iterator[Final]:
    """Texts are compared, since an item may have a twin under another id."""
    items = Item.objects.filter(project=project)
    barred = tested_texts(project) | set(map(text_digest, withheld_texts(project)))
    barred |= set(map(text_digest, items.filter(is_gold=True).values_list("text", flat=True)))
    withheld = withheld_ids(Q(item__project=project))
    finals = usable_finals(project).alias(size=Length("item__text")).filter(size__lte=_LONGEST)
    for source in _SOURCES:
        for final in finals.filter(source=source).select_related("item").order_by("pk")[:_CONSIDERED]:
            if final.pk not in withheld and final.item.key not in quoted and text_digest(final.item.text) not in barred:
                yield final


def choose(question: Question, quoted: Collection[str], most: int = MOST_EXAMPLES) -> tuple[Example, ...]:
    """Spread over the labels, in an order that is drawn once. `quoted` are the keys of items that are shown already."""
    project, kind = question.project.about(question.key), question.kind
    retired = {label.name for label in question.label_list if label.is_retired}
    fillers = usable_finals(project)[: most * _FINALS_PER_FILLER].count() // _FINALS_PER_FILLER

    def merit(final: Final) -> tuple[bool, int, int]:
        key = final.item.key
        return (
            project.is_unassisted(key),
            _SOURCES.index(Final.Source(final.source)),
            project.draw("example", key, 2**62),
        )

    pool = [
        (final, answers.labels_in(final.answer, question)) for final in sorted(_eligible(project, quoted), key=merit)
    ]
    pool = [(final, labels or [""]) for final, labels in pool if retired.isdisjoint(labels)]
    # The unassisted share is what the model is judged on, so it gives only labels that no other item has.
    elsewhere = {name for final, labels in pool if not project.is_unassisted(final.item.key) for name in labels}
    chosen, shown, room = list[Example](), Counter[str](), _LONGEST_TOGETHER
    while len(chosen) < most:
        pool = [
            (final, labels)
            for final, labels in pool
            if len(final.item.text) <= room
            and (fillers or final.source == Final.Source.ADJUDICATED)
            and all(final.item.text != each.text for each in chosen)
            and (not project.is_unassisted(final.item.key) or set(labels) - elsewhere - shown.keys())
        ]
        if not pool:
            break
        final, labels = min(pool, key=lambda entry: min(shown[name] for name in entry[1]))
        item, answer = final.item, answers.current({kind.key: final.answer[kind.key]}, project)
        meta = {key: item.meta[key] for key in project.shown_meta if key in item.meta}
        chosen.append(Example(item.key, item.text, answer, item.parts, item.mention, meta))
        shown.update(labels)
        room -= len(item.text)
        fillers -= final.source != Final.Source.ADJUDICATED
    # Models lean towards the last example's label, so that must not always be the rarest.
    return tuple(sorted(chosen, key=lambda each: project.draw("example order", each.key, 2**62)))


def _letters(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", text).casefold()


def quoted_in(project: Project, wording: str) -> tuple[str, ...]:
    """The keys of the items that it holds whole, whether an adjudicator added them or a manager pasted them."""

    def comparable(text: str) -> str:
        return _letters(text) or re.sub(r"[\s\\*]", "", text)

    bare, examples = _letters(wording), {comparable(each.quote) for each in example_text.found_in(wording)}
    # An example is on one line, and so may be shorter than its item.
    items = (
        Item.objects.filter(project=project).alias(size=Length("text")).filter(size__gt=0, size__lte=2 * len(wording))
    )
    return tuple(
        key
        for key, text in items.order_by("pk").values_list("key", "text").iterator()
        if (letters := comparable(text)) in examples or (len(letters) >= _DISTINCTIVE and letters in bare)
    )
