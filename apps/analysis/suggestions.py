"""First choices for an analysis, from a look at some items' metadata."""

import re
from collections.abc import Iterator, Sequence

from apps.analysis.columns import MOST_GROUPS, Column
from apps.analysis.queries import sample_of_metadata
from apps.analysis.spec import Analysis, Basis
from apps.corpus.queries import usable_finals
from apps.projects.models import Project
from apps.taggers.models import Prediction
from apps.taggers.queries import trained_labels

_PERSON = re.compile(r"person|author|user|speaker|account|writer|politician|reply.?to", re.IGNORECASE)
_FEWEST_CLUSTERS = 10
# The more columns there are, the fewer items are looked at.
_CELLS, _FEWEST_ITEMS, _MOST_ITEMS = 20_000, 100, 1000


def _as_groups(columns: Sequence[Column]) -> Iterator[Column]:
    """Few values before many, then words before numbers, and then the fewer the better. Read only as far as asked."""
    ordered = sorted(columns, key=lambda each: len(each.values))
    for has_many in (False, True):
        alike = [each for each in ordered if (len(each.values) > MOST_GROUPS) == has_many]
        yield from (each for each in alike if not each.is_numeric)
        yield from (each for each in alike if each.is_numeric)


def _likely_number(columns: Sequence[Column]) -> Column | None:
    ordered = sorted(columns, key=lambda each: (not any("." in value for value in each.values), -len(each.values)))
    return next((each for each in ordered if each.is_numeric), None)


def first_choices(project: Project, analysis: str) -> dict[str, str]:
    sample = sample_of_metadata(project, min(_MOST_ITEMS, max(_FEWEST_ITEMS, _CELLS // max(1, len(project.meta_keys)))))
    columns = [Column(name, [meta.get(name) for meta in sample]) for name in project.meta_keys]
    repeating = [each for each in columns if 1 < len(each.values) < each.is_filled.sum()]
    column = _likely_number(columns) if analysis == Analysis.NUMBER else next(_as_groups(repeating), None)
    # An item without a cluster is left out, which no default should do.
    whole = [each for each in repeating if each is not column and _PERSON.search(each.name) and each.is_filled.all()]
    cluster = next(_as_groups([each for each in whole if len(each.values) >= _FEWEST_CLUSTERS]), None)
    needs_label = analysis == Analysis.RATE or (analysis == Analysis.NUMBER and not project.question.kind.is_single)
    predictions = Prediction.objects.filter(item__project=project, question=project.question)
    only_predicted = not usable_finals(project).exists() and predictions.exists()
    return {
        "column": column.name if column else "",
        "label": next(iter(trained_labels(project.question)), "") if needs_label else "",
        "cluster": cluster.name if cluster else "",
        "basis": Basis.BOTH if only_predicted else Basis.FINALS,
        # Where uncertain items are served first, the other finals are no fair sample.
        "random_share": "on" if project.serves_uncertain and not only_predicted else "",
    }
