"""Finding the entries that match some items, or the items that hold some names, without loading all of either."""

import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict
from operator import attrgetter
from typing import Any

from django.db.models import Q

from apps.core.db.expressions import among
from apps.core.db.searching import ITEMS
from apps.core.spans import Span, from_json
from apps.corpus.models import Final, Item
from apps.formats.records import Answer
from apps.gazetteer.entries import identity
from apps.gazetteer.matching import HINT, Match, Matcher, Pattern, heads_in, name_key
from apps.gazetteer.models import IN_FORCE, Entry, State
from apps.projects.models import Project
from apps.questions.models import Question
from apps.splits.queries import tested_keys
from apps.taggers import catalogue
from apps.taggers.models import Version


def question_served(project: Project) -> Question | None:
    """A project has one gazetteer, for the oldest of its questions that mark spans."""
    return min(
        (each for each in project.question_list if each.kind_name == "spans"), key=attrgetter("pk"), default=None
    )


def spans_in(answer: Answer, key: str) -> set[Span]:
    return set(from_json(answer.get(key, ())))


def names_in(text: str, answer: Answer, key: str) -> list[tuple[str, str]]:
    """Each span's text and label."""
    return [(text[span.start : span.end], span.label) for span in from_json(answer.get(key, ()))]


def harvested_from(final: Final, key: str) -> set[Pattern]:
    names = names_in(final.item.text, final.answer, key)
    return {Pattern(name_key(name), label, by_person=False) for name, label in names}


def has_effect(pattern: Pattern, version: Version) -> bool:
    return pattern.mode != HINT or (weighs_hints(version) and pattern.label in version.labels_by_type.values())


def weighs_hints(version: Version) -> bool:
    return catalogue.named(version.tagger).weighs_hints


def matches(version: Version, items: Sequence[Item], changed: Sequence[Entry] = ()) -> list[list[Match]]:
    """For each item, what the version can use of the gazetteer, as it would be with the `changed` entries."""
    stored = Entry.objects.filter(IN_FORCE, project=version.project)
    if not changed and not (stored.exists() and question_served(version.project) == version.question):
        return [[] for _ in items]
    found = stored.filter(among("head", set[str]().union(*(heads_in(item.text) for item in items))))
    entries = {identity(entry): entry for entry in (*found, *changed)}.values()
    for entry in entries:  # reverting an old change can bring back an entry of a type since merged away
        entry.label = version.question.current_names.get(entry.label, entry.label)
    usable = [entry for entry in entries if entry.state != State.REMOVED and has_effect(entry.pattern, version)]
    matcher = Matcher(entry.pattern for entry in usable)
    # An item's own final must not be its hint, or the tagger's errors on finals could never be seen.
    from_one_final = {entry.pattern for entry in usable if entry.state == State.HARVESTED and entry.finals <= 1}
    finals = dict(Final.objects.filter(pk__in=[item.pk for item in items if item.pk]).values_list("pk", "answer"))
    # No hint was harvested from a test item, so none is its own.
    tested = tested_keys(version.project) if from_one_final and finals else set()

    def for_item(item: Item) -> list[Match]:
        final = finals.get(item.pk) if item.key not in tested else None
        given = names_in(item.text, final or {}, version.question.key)
        own = from_one_final & {Pattern(name_key(name), label, by_person=False) for name, label in given}
        return [match for match in matcher.find(item.text) if match.pattern not in own]

    return [for_item(item) for item in items]


def as_json(found: Sequence[Match]) -> list[dict[str, Any]]:
    return [
        {"start": match.start, "end": match.end, **asdict(match.pattern), "context": list(match.pattern.context)}
        for match in found
    ]


def items_holding(project: Project, keys: Collection[str]) -> Iterator[Item]:
    """The database narrows them down by each name's longest word, and the matcher checks those."""
    forms = set()
    for key in keys:
        word = max(key.split(" "), key=lambda each: (each != "'", len(each)))
        forms |= {word, unicodedata.normalize("NFD", word), word.replace("'", "’")}
    condition = Q(pk__in=[])
    for form in forms:
        # PostgreSQL's index serves only a search in any case.
        condition |= Q(text__contains=form, text__icontains=form)
    matcher = Matcher(Pattern(key, "") for key in keys)
    holds = condition & ~Q(state=Item.State.DISCARDED)
    candidates = ITEMS.matches(Item.objects.filter(project=project), holds, forms, size=2000)
    return (item for item in candidates if matcher.find(item.text))
