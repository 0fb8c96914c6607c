from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from apps.agreement.coverage import own_answer
from apps.annotation.models import Annotation, Purpose
from apps.corpus.models import Final, Item
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.questions import answers
from apps.questions.models import Question
from apps.taggers.queries import predicted_before_finals, scores_of


def scores_by_share(project: Project) -> list[tuple[str, dict[str, Any] | None]]:
    """Pre-labels against the finals that came after their tagger was trained."""
    pairs: dict[str, list[Any]] = {"The random share": [], "The other items": []}
    for key, *pair in predicted_before_finals(project):
        pairs["The random share" if project.is_in_random_share(key) else "The other items"].append(pair)
    return [(name, scores_of(project.question, each)) for name, each in pairs.items()]


def checked_questions(project: Project) -> list[Question]:
    """Free text is never scored."""
    return [question for question in project.question_list if question.kind.makes_disputes]


@dataclass
class GoldResult:
    item: Item
    final: Answer  # its checked values
    made: int = 0  # answers that share a checked question with the final
    matched: int = 0  # those that agree with it on all that they share
    missed: Counter[str] = field(default_factory=Counter)  # how many differ, by the question's key

    @property
    def misses(self) -> list[tuple[str, int]]:
        return self.missed.most_common()


def gold_results(project: Project, items: Sequence[Item]) -> list[GoldResult]:
    finals = dict(Final.objects.filter(item__in=items).values_list("item", "answer"))
    questions, results = checked_questions(project), {}
    for item in items:
        final = finals.get(item.pk, {})
        results[item.pk] = GoldResult(item, {each.key: final[each.key] for each in questions if each.key in final})
    checks = Annotation.objects.blind().filter(item__in=finals, purpose=Purpose.GOLD).values_list("item", "answer")
    for item_id, answer in checks:
        both = answers.current(answer, project), answers.current(finals[item_id], project)
        shared = [question for question in questions if all(own_answer(each, question) for each in both)]
        missed, result = [each.key for each in shared if not each.kind.agree(*both)], results[item_id]
        result.made += bool(shared)
        result.matched += bool(shared) and not missed
        result.missed.update(missed)
    return list(results.values())
