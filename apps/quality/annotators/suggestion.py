"""The likelier answer on a disputed item, going by each annotator's reliability. It is shown, and never saved."""

from collections import Counter
from dataclasses import dataclass

from apps.agreement.coverage import own_answer
from apps.agreement.snapshot import cache_key
from apps.annotation.models import Annotation
from apps.core.cache import cache
from apps.corpus.models import Final, Item
from apps.projects.models import Project
from apps.quality.annotators import reliability
from apps.quality.annotators.queries import TRUSTED, blind_answers, gold_items
from apps.questions.answers import labels_in

CLEAR = 0.6  # below this, neither side is called likelier
_SUREST = 0.99  # the model takes people to err independently, which they do not quite
_KEPT_SECONDS = 900
_FEWEST_CHANGES, _CHANGED_SHARE = 10, 0.05


@dataclass(frozen=True)
class LikelyLabel:
    label: str
    applies: bool
    chance: float


@dataclass(frozen=True)
class Suggestion:
    labels: list[LikelyLabel]  # empty: too close to call
    is_multiple: bool
    items: int


def suggest(project: Project, item: Item) -> Suggestion | None:
    """For the question in focus. None where those who answered it agree, or there is too little to go on."""
    question = project.question
    rows = Annotation.objects.counted().filter(item=item).values_list("annotator", "answer")
    answers = {person: set(labels_in(answer, question)) for person, answer in rows if own_answer(answer, question)}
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
    labels = [LikelyLabel(label, applies, min(chance, _SUREST)) for label, applies, chance in sides if chance >= CLEAR]
    return Suggestion(labels, fit.is_multiple, fit.items)


def _recent_fit(project: Project) -> reliability.TeamReliability:
    """Every ruling changes the data a little, so a fit is kept until enough has changed to matter."""
    key = cache_key(project.question, "Dawid-Skene", gold_items(project))
    sizes = (Annotation.objects.filter(project=project).count(), Final.objects.filter(TRUSTED, project=project).count())
    if kept := cache.get(key):
        moves = zip(sizes, kept[0], strict=True)
        if all(abs(now - then) < max(_FEWEST_CHANGES, _CHANGED_SHARE * then) for now, then in moves):
            return kept[1]
    fit = reliability.fit(project.question, blind_answers(project))
    cache.set(key, (sizes, fit), _KEPT_SECONDS)
    return fit
