"""Every tagger of a question, with how much it has answered and whether it is shown."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import Count

from apps.core.wording import counted
from apps.questions.models import Question
from apps.taggers import showing, sources
from apps.taggers.models import Abstention, PrelabelChoice, Version
from apps.taggers.sources import Source


@dataclass
class Entry:
    """A tagger made here has one for each base model, under the name of its active or else newest version."""

    source: Source
    is_chosen: bool = False
    predictions: int = 0
    by_other_versions: int = 0  # among the predictions
    prelabels: int = 0
    abstentions: int = 0

    def as_json(self) -> dict[str, Any]:
        version = self.source.version
        origin = {"origin": "here" if version else "imported", "base": version.base if version else ""}
        counts = {"predictions": self.predictions, "prelabels": self.prelabels, "abstentions": self.abstentions}
        return {"name": self.source.name, **origin, **counts}


@dataclass(frozen=True)
class Overview:
    choice: PrelabelChoice
    entries: list[Entry]

    @property
    def chosen(self) -> Entry | None:
        return next((each for each in self.entries if each.is_chosen), None)

    @property
    def mode(self) -> str:
        return "automatic" if self.choice.is_automatic else "tagger" if self.choice.tagger else "nobody"

    def as_json(self) -> dict[str, Any]:
        named = {"tagger": self.chosen.source.name} if self.chosen else {}
        taggers = [each.as_json() for each in self.entries]
        return {"show": self.mode, **named, "is_applied": self.choice.reached is None, "taggers": taggers}

    def in_words(self) -> str:
        if self.choice.reached is not None:
            return "A new choice of pre-labels has not reached every item yet."
        shown = counted(sum(each.prelabels for each in self.entries), "item has,items have")
        if self.choice.is_automatic:
            return f"The choice is automatic. {shown} a pre-label."
        if self.chosen:
            return f"Only {self.chosen.source.name} is shown. {shown} its pre-label."
        return "No pre-labels are shown."


def of(question: Question) -> Overview:
    choice = showing.choice_of(question)
    versions = list(Version.objects.filter(question=question).order_by("-is_active", "-number"))
    firsts = {(each.tagger, each.base): each.number for each in sorted(versions, key=lambda each: -each.number)}
    abstained = Abstention.objects.filter(version__question=question).values_list("version").annotate(Count("pk"))
    abstentions = Counter(dict(abstained))
    entries: dict[tuple[str, int, int | None], Entry] = {}
    for version in versions:
        place = (version.tagger, firsts[version.tagger, version.base], None)
        entry = entries.setdefault(place, Entry(Source(question, version.tagger, version)))
        entry.abstentions += abstentions[version.pk]
    groups = sources.groups_of(question)
    for source in sources.imported(question, groups):
        entries[source.tagger, 0, source.number] = Entry(source)
    for tagger, _, number, line, is_prelabel, count in groups:
        if found := entries.get((tagger, line, number)) or entries.get((tagger, line, None)):
            found.predictions += count
            found.prelabels += count * is_prelabel
            if found.source.version and found.source.version.number != number:
                found.by_other_versions += count
    if choice.tagger:  # whose predictions may all have been deleted
        gone = Entry(Source(question, choice.tagger, number=choice.number))
        entries.setdefault((choice.tagger, choice.line, choice.number), gone).is_chosen = True
    return Overview(choice, list(entries.values()))
