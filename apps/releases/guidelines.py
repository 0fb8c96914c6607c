"""The guidelines as they may be published: no adjudicator's note, no user name and no sampled post."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from apps.exchange.withholding import WITHHELD, withheld_texts
from apps.projects.models import Project
from apps.releases.names import Usernames

# As adjudication writes an example: the quotation, then the answer in bold and the ruling's note.
_EXAMPLE = re.compile(r"^> “(?P<quote>[^\r\n]*)”(?P<answer>\s+\*\*(?:\\.|[^\\\r\n])*?\*\*)(?P<note>\. [^\r\n]*)?", re.M)
_QUOTATION = re.compile(r"(?<=^> “)[^\r\n]*(?=”)", re.M)
# Lengths in letters and digits. A whole post or a passage this long is not in the guidelines by chance.
_WHOLE_POST, _PASSAGE = 16, 32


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
            text, names = Usernames(project).mask(text)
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
