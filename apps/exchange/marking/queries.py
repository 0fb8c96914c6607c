from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, QuerySet

from apps.annotation.models import Annotation
from apps.core.db.expressions import among
from apps.core.errors import Refused
from apps.core.wording import counted, joined
from apps.corpus.models import Final, Item
from apps.exchange.marking import effects
from apps.exchange.models import MarkedItem, Marking
from apps.exchange.undoing.removing import annotators_on_staff
from apps.people.models import User
from apps.projects.models import Project
from apps.taggers.models import Version

ITEMS_AT_ONCE = 250
MOST_PREVIEWED = 20_000  # for a request


def imported_annotators(project: Project) -> QuerySet[User]:
    """The names that could be marked."""
    has_answered = Exists(Annotation.objects.filter(project=project, annotator=OuterRef("pk")))
    return User.objects.filter(has_answered, kind=User.Kind.PLACEHOLDER).order_by("username")


def placeholder_named(project: Project, name: str) -> User:
    if found := imported_annotators(project).filter(username=name).first():
        return found
    if Marking.objects.filter(project=project, name=name).exists():
        raise Refused(f"“{name}” is marked as a model already.")
    if Annotation.objects.filter(project=project, annotator__username=name).exists():
        raise Refused(f"“{name}” is or was a person who signs in. Only a name from a file can be marked as a model.")
    names = joined(imported_annotators(project).values_list("username", flat=True)[:20]) or "none"
    raise Refused(f"No imported annotator here is called “{name[:80]}”. The imported names: {names}.")


def answered_by(project: Project, placeholder: User) -> list[int]:
    own = Annotation.objects.filter(project=project, annotator=placeholder, is_current=True)
    return sorted(own.values_list("item", flat=True))


def markings(project: Project) -> list[tuple[Marking, int]]:
    """Each with the number of answers that it has set aside."""
    moved = dict(MarkedItem.objects.filter(marking__project=project).values_list("marking").annotate(Count("pk")))
    return [(each, moved.get(each.pk, 0)) for each in Marking.objects.filter(project=project).order_by("name")]


@dataclass(frozen=True)
class Preview:
    name: str
    answers: int
    counts: Counter[str]  # under `effects.COUNTS`. Its "answers" are those that were looked at
    cautions: list[str]

    @property
    def headline(self) -> str:
        return f"{counted(self.answers, 'answer')} by “{self.name}” will become that tagger’s predictions."

    @property
    def lines(self) -> list[str]:
        lines, looked_at = effects.in_words(self.counts, is_done=False), self.counts["answers"]
        part = f"These counts are for only the first {looked_at:,}. `doubleread mark-model --preview` counts all."
        return (lines or ["No final or dispute will change."]) + [part] * (looked_at < self.answers)


def preview(project: Project, name: str, *, most: int | None = MOST_PREVIEWED) -> Preview:
    placeholder = placeholder_named(project, name)
    ids, counts = answered_by(project, placeholder), Counter[str]()
    looked_at = ids[:most]
    for at in range(0, len(looked_at), ITEMS_AT_ONCE):
        items = Item.objects.filter(among("pk", looked_at[at : at + ITEMS_AT_ONCE]))
        counts += effects.effects_on(project, placeholder, list(items))[1]
    return Preview(name, len(ids), counts, cautions(project, counts))


def cautions(project: Project, counts: Counter[str]) -> list[str]:
    """What rested on the model's answers, and cannot follow by itself."""
    loses_finals = counts["finals_withdrawn"] or counts["rule_finals_withdrawn"]
    said = {
        "A tagger that learned from the finals that go keeps what it learned, so train it again.": loses_finals
        and Version.objects.filter(project=project, learned_from__gt=0).exists(),
        "Dawid-Skene weighed the people against it on other items too. Undo that settlement, and apply it again.": (
            Final.objects.filter(project=project, source=Final.Source.DAWID_SKENE, settlement__isnull=False).exists()
        ),
        "Annotators who also manage or adjudicate could see people’s answers on the items that open again, and are "
        "not served those.": counts["to_read"] and annotators_on_staff(project).exists(),
    }
    return [sentence for sentence, applies in said.items() if applies]
