"""Annotators' names that differ only in how they were typed. Left alone, “Ana” beside “ana” is one more coder."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from django.db.models import Exists, OuterRef

from apps.annotation.models import Annotation
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.spellings import listed, pair
from apps.formats.doubts import Choice, Doubt
from apps.formats.records import BadRow, FormatError, Record
from apps.formats.values import MAX_NAME
from apps.people.models import User
from apps.projects.models import Project
from apps.questions.twins import plain, sure_key

# A platform's id, such as a3Bx9Q, in which case may count. A name has its digits at the end, if any.
_RANDOM_ID = re.compile(r"(?=.*\d[a-zA-Z])[a-zA-Z\d]{6,}")


def given_names(options: ImportOptions) -> dict[str, str]:
    names = {spelling.strip(): name.strip() for spelling, name in map(pair, options.name_as)}
    if any(len(name) > MAX_NAME for name in names.values()):
        raise FormatError(f"An annotator’s name can have up to {MAX_NAME} characters.")
    return names


def renamed(rows: Iterable[Record | BadRow], names: Mapping[str, str]) -> Iterator[Record | BadRow]:
    for row in rows:
        if isinstance(row, BadRow):
            row.annotators = tuple(names.get(name, name) for name in row.annotators)
            yield row
            continue
        row.rater = names.get(row.rater, row.rater)
        row.traits = {names.get(name, name): own for name, own in row.traits.items()}
        for each in row.annotations:
            each.annotator = names.get(each.annotator, each.annotator)
        for comment in row.comments:
            comment.by = names.get(comment.by, comment.by)
        if twice := next((name for name in row.annotators if row.annotators.count(name) > 1), None):
            cause = f"{twice} has two answers in this row, under two spellings"
            yield BadRow(row.line, cause, row.annotators).within(row.file)
        else:
            yield row


def _key(name: str) -> str:
    return bare if _RANDOM_ID.fullmatch(bare := plain(name)) else sure_key(name)


def find_twins(
    project: Project, names: Collection[str], answers: Mapping[str, int], given: Mapping[str, str]
) -> dict[str, str]:
    """Each new name with the one that it may stand for: the project's, or else the plainest and most used."""
    alike, settled = defaultdict(set), set(given.values())
    names = {name for name in names if given.get(name) != name}  # such a one is said to be a person apart
    for name in names:
        alike[_key(name)].add(name)
    for username in User.objects.exclude(kind=User.Kind.SYSTEM).values_list("username", flat=True) if names else ():
        if (key := _key(username)) in alike:
            alike[key].add(username)
    has_answered = Exists(Annotation.objects.filter(project=project, annotator=OuterRef("pk")))
    twins: dict[str, str] = {}
    for group in (each for each in alike.values() if len(each) > 1):
        stored = set(User.objects.filter(has_answered, username__in=group).values_list("username", flat=True))
        best, *others = sorted(
            (name for name in group if name in stored or name in names),
            key=lambda it: (it not in stored, it not in settled, it != plain(it), -answers.get(it, 0), it),
        )
        twins |= {name: best for name in others if name not in stored and name not in settled}
    return dict(sorted(twins.items()))


def doubt_about(twins: dict[str, str]) -> Doubt:
    (name, meant), *others = twins.items()
    question = f"The annotator “{name}” is very like “{meant}”. Are they one person?"
    choices = [
        Choice(f"“{name}” is “{meant}”", {"name_as": [f"{name}={meant}"]}),
        Choice("They are different people", {"name_as": [f"{name}={name}"]}),
    ]
    if others:
        question += f" Also alike: {listed([f'“{one}” and “{other}”' for one, other in others])}."
        choices += [
            Choice("Each such pair is one person", {"name_as": list(map("=".join, twins.items()))}),
            Choice("They are all different people", {"name_as": [f"{each}={each}" for each in twins]}),
        ]
    return Doubt(question, choices)
