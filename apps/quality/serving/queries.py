from collections import Counter
from collections.abc import Sequence
from typing import Any

from apps.annotation.models import Annotation, Purpose
from apps.corpus.models import Final, Item
from apps.projects.models import Project
from apps.questions.models import Question
from apps.taggers.queries import predicted_before_finals, scores_of


def scores_by_share(project: Project) -> list[tuple[str, dict[str, Any] | None]]:
    """Pre-labels against the finals that came after their tagger was trained."""
    pairs: dict[str, list[Any]] = {"The random share": [], "The other items": []}
    for key, *pair in predicted_before_finals(project):
        pairs["The random share" if project.is_in_random_share(key) else "The other items"].append(pair)
    return [(name, scores_of(project.question, each)) for name, each in pairs.items()]


def gold_results(question: Question, items: Sequence[Item]) -> list[tuple[Item, int, int]]:
    """Each item with how many checks matched its final, and how many there were."""
    finals = dict(Final.objects.filter(item__in=items).values_list("item", "answer"))
    checks = Annotation.objects.blind().filter(item__in=finals, purpose=Purpose.GOLD).values_list("item", "answer")
    made = Counter(item_id for item_id, _ in checks)
    matched = Counter(item_id for item_id, answer in checks if question.kind.agree(answer, finals[item_id]))
    return [(item, matched[item.pk], made[item.pk]) for item in items]
