"""Items whose text must never leave, such as posts that could be traced to their authors."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from django.db.models import Q

from apps.core.registry import Registry
from apps.projects.models import Project

WITHHELD = "[withheld]"
# Models with an `item` field. An item that has a row in any of them is withheld.
WITHHOLDING = Registry[Any]("withholding")
_QUOTATION = re.compile(r"(?<=^> “)[^\r\n]*(?=”)", re.M)
# Lengths in letters and digits. A whole post or a passage this long is not in the guidelines by chance.
_WHOLE_POST, _PASSAGE = 16, 32


def withheld_ids(of_items: Q) -> set[int]:
    """`of_items` is a condition on the field `item`."""
    return {pk for model in WITHHOLDING for pk in model.objects.filter(of_items).values_list("item", flat=True)}


def withheld_texts(project: Project) -> Iterable[str]:
    for model in WITHHOLDING:
        yield from model.objects.filter(item__project=project).values_list("item__text", flat=True).iterator()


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
