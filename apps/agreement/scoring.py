"""A question's measures of agreement: those of its kind, and for the rhetoric task one more."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import itemgetter

import numpy as np

from apps.agreement.coverage import own_answer
from apps.agreement.measures.scoring import ChoiceScoring, NoScoring, Scoring
from apps.agreement.measures.summary import Summary
from apps.agreement.table import Reading, ReadingTable
from apps.projects.presets import Task
from apps.questions.models import Question


class RhetoricScoring(ChoiceScoring):
    """The rhetoric paper's own figure is for rhetoric against none, so that alpha is given beside the four-way one."""

    titles = {"alpha": ChoiceScoring.titles["alpha"], "alpha_binary": "Alpha, rhetoric or none", **ChoiceScoring.titles}

    def __init__(self, key: str) -> None:
        super().__init__(itemgetter(key), "nominal")
        self.about_measures += " On rhetoric or none, the paper’s two annotators reached 0.53."

    def measure(self, table: ReadingTable) -> Summary:
        summary = super().measure(table)
        binary = summary.measures["alpha"]
        if summary.items:
            two_way = ChoiceScoring(lambda answer: self.value_of(answer) == "none", "nominal")
            binary = two_way.subsets(table).draws(np.arange(summary.items), ["alpha"])["alpha"].estimate()
        return replace(summary, measures={**summary.measures, "alpha_binary": binary})


def scoring_of(question: Question) -> Scoring:
    if not question.kind.makes_disputes:
        return NoScoring()
    if question.project.task == Task.RHETORIC and question.is_the_tasks_own and "none" in question.label_names:
        return RhetoricScoring(question.key)
    scoring = question.kind.scoring()
    scoring.has_labels = question.kind.has_labels
    return scoring


def summarise(question: Question, items: Sequence[list[Reading]]) -> Summary:
    """Agreement on other readings than the project's: a calibration round's, or those from before a merge.

    They may be whole answers. Those that do not answer the question are passed over.
    """
    own = ((each, own_answer(each.answer, question)) for each in chain.from_iterable(items))
    readings = [each._replace(answer=answer) for each, answer in own if answer is not None]
    return scoring_of(question).measure(ReadingTable.of(readings))
