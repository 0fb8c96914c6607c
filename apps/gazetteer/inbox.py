"""The active tagger's errors, grouped by name. Worked out on each view, so it is never out of date."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from operator import itemgetter
from urllib.parse import urlencode

from django.db.models import F, QuerySet

from apps.annotation.models import Annotation
from apps.core.db.expressions import without_index
from apps.corpus.models import Final, Item
from apps.corpus.queries import answering
from apps.formats.records import Answer
from apps.gazetteer import effects, lookup
from apps.gazetteer.matching import ALWAYS, HINT, NEVER, Pattern, head_of, name_key
from apps.gazetteer.models import IN_FORCE, Entry, State
from apps.projects.models import Project
from apps.taggers.models import Version
from apps.taggers.queries import predictions_by

ITEMS_READ = 5000
NAMES_SHOWN = 100


@dataclass
class NameErrors:
    """The errors on one name, and the entry that is suggested for them."""

    text: str
    kinds: Counter[str] = field(default_factory=Counter)
    fixes: Counter[tuple[str, str]] = field(default_factory=Counter)  # the (label, mode) that each error calls for
    items: list[int] = field(default_factory=list)
    label: str = ""
    mode: str = HINT

    @property
    def count(self) -> int:
        return self.kinds.total()

    @property
    def summary(self) -> str:
        kinds = self.kinds.most_common()
        return ", ".join(f"{kind} ×{count}" if len(kinds) > 1 else kind for kind, count in kinds)

    @property
    def query(self) -> str:
        """For the editor: the suggested entry, and the items that its preview must include."""
        first = ",".join(map(str, list(dict.fromkeys(self.items))[:20]))
        return urlencode({"text": self.text, "label": self.label, "mode": self.mode, "first": first})


@dataclass(frozen=True)
class Inbox:
    groups: list[NameErrors]
    names: int
    errors: int
    checked: int
    unchecked: int


def recent_finals(project: Project) -> QuerySet[Final]:
    return Final.objects.filter(answering(project), project=project).order_by("-at", "-pk")[:ITEMS_READ]


def _corrected(project: Project, item_ids: Collection[int] | None = None, *, blind: bool) -> dict[int, Answer]:
    """The latest answer that changed its pre-label, on items with no final yet. Someone who labels sees none."""
    if blind:
        return {}
    key, answers = project.question.key, Annotation.objects.counted().filter(answering(project))
    answers = answers.filter(without_index("project", project.pk), prelabel__isnull=False)
    if item_ids is None:
        # Bounded first, or a project without such answers would be searched to its beginning.
        answers = answers.filter(pk__in=Annotation.objects.filter(project=project).order_by("-pk")[:ITEMS_READ])
    else:
        answers = answers.filter(item__in=item_ids)
    found: dict[int, Answer] = {}
    unsettled = answers.filter(item__state__in=[Item.State.PARTIAL, Item.State.DISPUTE]).order_by("-pk")
    for item_id, answer, shown in unsettled.values_list("item", "answer", "prelabel"):
        if lookup.spans_in(answer, key) != lookup.spans_in(shown or {}, key):
            found.setdefault(item_id, answer)
    return found


def human_answers(project: Project, item_ids: Collection[int], *, blind: bool) -> dict[int, Answer]:
    """By item: its final or, failing that, the latest answer that corrected a pre-label."""
    finals = Final.objects.filter(answering(project), pk__in=item_ids).values_list("pk", "answer")
    return _corrected(project, item_ids, blind=blind) | dict(finals)


def inbox(version: Version, *, blind: bool) -> Inbox:
    project, asked = version.focused_project, version.question.key
    finals, corrected = recent_finals(project), _corrected(project, blind=blind)
    predictions = predictions_by(version)
    on_finals, columns = predictions.filter(item__in=finals.values("pk")), ("item", "answer", "item__text")
    # Most predictions equal their final, and need not be fetched.
    rows = list(on_finals.exclude(answer=F("item__final__answer")).values_list(*columns, "item__final__answer"))
    checked = on_finals.count()
    answered = (checked if checked == ITEMS_READ else finals.count()) + len(corrected)
    if corrected:
        on_others = predictions.filter(item__in=list(corrected)).values_list(*columns)
        rows += [(*row, corrected[row[0]]) for row in on_others]
        checked += len(on_others)
    groups: dict[str, NameErrors] = {}
    key_of = cache(name_key)
    for item_id, predicted, text, expected in sorted(rows, key=itemgetter(0)):
        for kind, span in effects.errors(lookup.spans_in(predicted, asked), lookup.spans_in(expected, asked)):
            name = " ".join(text[span.start : span.end].split())
            if key := key_of(name):
                group = groups.get(key) or groups.setdefault(key, NameErrors(name))
                group.kinds[kind] += 1
                group.fixes[span.label, NEVER if kind == effects.SPURIOUS else HINT] += 1
                group.items.append(item_id)
    ranked = dict(sorted(groups.items(), key=lambda each: (-each[1].count, each[0]))[:NAMES_SHOWN])
    _suggest(version, ranked)
    errors = sum(group.count for group in groups.values())
    return Inbox(list(ranked.values()), len(groups), errors, checked, max(0, answered - checked))


def _suggest(version: Version, groups: dict[str, NameErrors]) -> None:
    """Suggest a hint, unless the tagger cannot use it or already has it. Then suggest `always`."""
    known = Entry.objects.filter(IN_FORCE, project=version.project, head__in=map(head_of, groups)).exclude(state=NEVER)
    tried = {(entry.key, entry.label) for entry in known if entry.state == State.HINT and not entry.context}
    entities = {entry.key for entry in known}
    for key, group in groups.items():
        [((group.label, group.mode), _)] = group.fixes.most_common(1)
        is_useless = (key, group.label) in tried or not lookup.has_effect(Pattern(key, group.label), version)
        if group.mode == HINT and is_useless:
            group.mode = ALWAYS
        if group.mode == NEVER and key not in entities:
            # Banned from one type only, a name that is no entity tends to get the model's second choice.
            group.label = ""
