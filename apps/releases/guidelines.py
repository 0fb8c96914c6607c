"""The guidelines as they may be published: no adjudicator's note, no user name and no sampled post."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from django.db.models import Q
from django.db.models.functions import Left

from apps.audit.models import Event
from apps.corpus.models import Item
from apps.exchange.withholding import WITHHELD, withheld_texts
from apps.people.models import User
from apps.projects.models import Member, Project
from apps.releases.collecting import readings_of
from apps.releases.names import mask_names, used_as_nouns

# As adjudication writes an example: the quotation, then the answer in bold and the ruling's note.
_EXAMPLE = re.compile(r"^> “(?P<quote>[^\r\n]*)”(?P<answer>\s+\*\*(?:\\.|[^\\\r\n])*?\*\*)(?P<note>\. [^\r\n]*)?", re.M)
_QUOTATION = re.compile(r"(?<=^> “)[^\r\n]*(?=”)", re.M)
# Lengths in letters and digits. A whole post or a passage this long is not in the guidelines by chance.
_WHOLE_POST, _PASSAGE = 16, 32
_SHORTEST_NAME = 3
_TEXTS_FOR_WORDS = 2000


@dataclass(frozen=True)
class Guidelines:
    text: str
    revision: int
    notes: int  # how many of each were taken out
    names: int
    quotations: int


def publishable(project: Project) -> Guidelines:
    current = Project.objects.filter(pk=project.pk).values_list("guidelines", "guidelines_revision")
    while True:
        source, revision = current.get()
        notes = sum(bool(found["note"]) for found in _EXAMPLE.finditer(source))
        text, quotations = mask_quotations(_EXAMPLE.sub(r"> “\g<quote>”\g<answer>", source), withheld_texts(project))
        # A post erased meanwhile would no longer have been recognised, but erasing it rewrites the guidelines.
        if current.get() == (source, revision):
            text, names = _mask_usernames(project, text)
            return Guidelines(text, revision, notes, names, quotations)


def _alphanumeric(text: str) -> str:
    return "".join(letter.lower()[0] for letter in text if letter.isalnum())


def _comparable(text: str) -> str:
    return _alphanumeric(text) or re.sub(r"[\s\\]", "", text)


def mask_quotations(guidelines: str, posts: Iterable[str]) -> tuple[str, int]:
    """Only letters and digits are compared, so that Markdown, new lines or a shortened quotation hide nothing."""
    places = [place for place, letter in enumerate(guidelines) if letter.isalnum()]
    bare, passages = _alphanumeric(guidelines), defaultdict[str, list[int]](list)
    for start in range(len(bare) - _PASSAGE + 1):
        passages[bare[start : start + _PASSAGE]].append(start)
    examples = defaultdict[str, list[range]](list)
    for found in _QUOTATION.finditer(guidelines):
        examples[_comparable(found[0])].append(range(*found.span()))

    covered = set[int]()
    for post in posts:
        letters, size, starts = _alphanumeric(post), _PASSAGE, list[int]()
        if len(letters) >= _PASSAGE:
            starts = [start for at in range(len(letters)) for start in passages.get(letters[at : at + size], ())]
        elif len(letters) >= _WHOLE_POST and letters in bare:
            size, starts = len(letters), [found.start() for found in re.finditer(re.escape(letters), bare)]
        for start in starts:
            covered.update(range(places[start], places[start + size - 1] + 1))
        covered.update(*examples.get(_comparable(post), ()))

    runs = [(hidden, list(run)) for hidden, run in groupby(range(len(guidelines)), covered.__contains__)]
    text = "".join(WITHHELD if hidden else guidelines[run[0] : run[-1] + 1] for hidden, run in runs)
    return text, sum(hidden for hidden, _ in runs)


def _mask_usernames(project: Project, text: str) -> tuple[str, int]:
    """Replace usernames, except those that cannot be told from prose: “a”, “12”, or a name that is also a label."""
    people = User.objects.filter(
        Q(pk__in=Member.objects.filter(project=project).values("user"))
        | Q(pk__in=readings_of(project).values("annotator"))
        | Q(pk__in=Event.objects.filter(project=project).values("actor"))
    )
    names = [
        name
        for name in people.values_list("username", flat=True)
        if name in text
        and len(name) >= _SHORTEST_NAME
        and not name.isdecimal()
        and name not in project.question.label_names
    ]
    # The project's texts show which further names are also ordinary words.
    texts = Item.objects.filter(project=project).order_by("pk").values_list(Left("text", 2000), flat=True)
    return mask_names(text, names, used_as_nouns("\n".join(texts[:_TEXTS_FOR_WORDS])) if names else ())
