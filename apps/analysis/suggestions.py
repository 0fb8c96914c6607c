"""First choices for an analysis, from a look at some items' metadata."""

import re

from apps.analysis.columns import MOST_GROUPS, Column
from apps.analysis.queries import sample_of_metadata
from apps.analysis.question import Analysis, Basis
from apps.corpus.answers import kind_of
from apps.corpus.queries import usable_finals
from apps.projects.models import Project
from apps.taggers.models import Prediction
from apps.taggers.queries import trained_labels

_PERSON = re.compile(r"person|author|user|speaker|account|writer|politician|reply.?to", re.IGNORECASE)
_FEWEST_CLUSTERS = 10


def first_choices(project: Project, analysis: str) -> dict[str, str]:
    sample = sample_of_metadata(project)
    columns = [Column(name, [meta.get(name) for meta in sample]) for name in project.meta_keys]
    repeating = [each for each in columns if 1 < len(each.values) < each.is_filled.sum()]
    # Words before numbers, and then the fewer values the better.
    groups = sorted(repeating, key=lambda each: (len(each.values) > MOST_GROUPS, each.is_numeric, len(each.values)))
    numbers = [each for each in columns if each.is_numeric]
    numbers.sort(key=lambda each: (not any("." in value for value in each.values), -len(each.values)))
    column = next(iter(numbers if analysis == Analysis.NUMBER else groups), None)
    # An item without a cluster is left out, which no default should do.
    whole = [each for each in groups if each is not column and each.is_filled.all()]
    clusters = [each for each in whole if _PERSON.search(each.name) and len(each.values) >= _FEWEST_CLUSTERS]
    needs_label = analysis == Analysis.RATE or (analysis == Analysis.NUMBER and kind_of(project).key != "label")
    only_predicted = not usable_finals(project).exists() and Prediction.objects.filter(item__project=project).exists()
    return {
        "column": column.name if column else "",
        "label": next(iter(trained_labels(project)), "") if needs_label else "",
        "cluster": clusters[0].name if clusters else "",
        "basis": Basis.BOTH if only_predicted else Basis.FINALS,
    }
