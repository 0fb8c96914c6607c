"""The likelier answer on a disputed item, by its annotators' records. It is shown, and never saved."""

from collections import Counter
from dataclasses import dataclass

from apps.annotation.models import Annotation
from apps.core.cache import cache
from apps.corpus.models import Final, Item
from apps.projects.models import Project
from apps.quality.annotators import reliability
from apps.quality.annotators.readings import TRUSTED, gold_items

CLEAR = 0.6  # below this, the records favour neither side
_SUREST = 0.99  # the model takes people to err independently, which they do not quite
_KEPT_SECONDS = 900
_FEWEST_CHANGES, _CHANGED_SHARE = 10, 0.05


@dataclass(frozen=True)
class Lean:
    label: str
    applies: bool
    chance: float


@dataclass(frozen=True)
class Suggestion:
    leans: list[Lean]  # empty: too close to call
    is_multiple: bool
    items: int


def suggest(project: Project, item: Item) -> Suggestion | None:
    """None where the annotators agree, or there is too little to go on."""
    kind = project.question.kind
    rows = Annotation.objects.counted().filter(item=item).values_list("annotator", "answer")
    answers = {person: set(kind.labels_in(answer)) for person, answer in rows}
    times = Counter(label for names in answers.values() for label in names)
    disputed = {label for label, count in times.items() if count < len(answers)}
    if not disputed:
        return None
    fit = _recent_fit(project)
    if sum(not fit.why_unknown(person) for person in answers) < 2 or not disputed <= set(fit.labels):
        return None
    chances = fit.chances(answers)
    if fit.is_multiple:
        sides = [
            (label, chance > 0.5, max(chance, 1 - chance)) for label, chance in chances.items() if label in disputed
        ]
    else:
        likeliest = max(chances, key=lambda label: chances[label])
        sides = [(likeliest, True, chances[likeliest])]
    leans = [Lean(label, applies, min(chance, _SUREST)) for label, applies, chance in sides if chance >= CLEAR]
    return Suggestion(leans, fit.is_multiple, fit.items)


def _recent_fit(project: Project) -> reliability.Fit:
    """Every ruling adds an anchor, so a fit is kept until the rows have moved enough to matter."""
    key = f"dawid-skene/{project.pk}/{project.seed}/{project.label_changes}/{hash(tuple(gold_items(project)))}"
    sizes = (Annotation.objects.filter(project=project).count(), Final.objects.filter(TRUSTED, project=project).count())
    if kept := cache.get(key):
        moves = zip(sizes, kept[0], strict=True)
        if all(abs(now - then) < max(_FEWEST_CHANGES, _CHANGED_SHARE * then) for now, then in moves):
            return kept[1]
    fit = reliability.fit(project)
    cache.set(key, (sizes, fit), _KEPT_SECONDS)
    return fit
