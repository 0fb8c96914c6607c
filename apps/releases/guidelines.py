"""The guidelines as they may be published: no adjudicator's note, no user name and no sampled post."""

import re
from dataclasses import dataclass

from apps.corpus.withholding import mask_quotations, withheld_texts
from apps.projects.models import Project
from apps.releases.names import Usernames

# As adjudication writes an example: the quotation, then the answer in bold and the ruling's note.
_EXAMPLE = re.compile(r"^> “(?P<quote>[^\r\n]*)”(?P<answer>\s+\*\*(?:\\.|[^\\\r\n])*?\*\*)(?P<note>\. [^\r\n]*)?", re.M)


@dataclass(frozen=True)
class Guidelines:
    text: str
    revision: int
    notes: int  # how many of each were taken out
    names: int
    quotations: int


def without_notes(text: str) -> tuple[str, int]:
    """The text without adjudicators' notes on its examples, and how many there were."""
    notes = sum(bool(found["note"]) for found in _EXAMPLE.finditer(text))
    return _EXAMPLE.sub(r"> “\g<quote>”\g<answer>", text), notes


def publishable(project: Project) -> Guidelines:
    current = Project.objects.filter(pk=project.pk).values_list("guidelines", "guidelines_revision")
    while True:
        source, revision = current.get()
        text, notes = without_notes(source)
        text, quotations = mask_quotations(text, withheld_texts(project))
        # A post erased meanwhile would no longer have been recognised, but erasing it rewrites the guidelines.
        if current.get() == (source, revision):
            text, names = Usernames(project).mask(text)
            return Guidelines(text, revision, notes, names, quotations)
