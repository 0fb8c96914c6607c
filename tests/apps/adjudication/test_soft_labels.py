import numpy as np
import pytest

from apps.adjudication.soft_labels import Posteriors, vote_shares
from apps.agreement.measures import dawid_skene
from apps.annotation import standing
from apps.annotation.models import Annotation
from apps.corpus.models import Item
from apps.people.models import User
from tests.apps.agreement.measures.test_dawid_skene import simulate


def read(project, *items):
    """Add items. Each is a list of answers, the nth by the nth rater, who did not read it if that is None."""
    raters = [User.objects.get_or_create(username=f"r{n}")[0] for n in range(max(map(len, items)))]
    first = Item.objects.count()
    made = Item.objects.bulk_create(
        Item(project=project, key=f"k{first + n}", text=f"Text {first + n}", state=Item.State.DISPUTE, turn=None)
        for n in range(len(items))
    )
    Annotation.objects.bulk_create(
        Annotation(project=project, item=item, annotator=rater, answer=answer)
        for item, answers in zip(made, items, strict=True)
        for rater, answer in zip(raters, answers, strict=False)
        if answer is not None
    )
    standing.refresh(project, made)
    return made


def test_shares_are_among_those_who_answered(cast):
    severity, types, why = cast.study().question_list
    answers = [
        {"severity": "none", "why": "A joke"},
        {"severity": "mild", "types": ["sexist"]},
        {"severity": "mild", "types": ["racist", "sexist"]},
        {"severity": "strong", "types": []},
    ]
    assert vote_shares(severity, answers) == {"none": 0.25, "mild": 0.5, "strong": 0.25}
    assert vote_shares(types, answers) == {"sexist": 2 / 3, "racist": 1 / 3}
    assert vote_shares(types, answers[:1]) is None and vote_shares(why, answers) is None


def test_posteriors_are_the_models_for_each_item_and_question(cast, monkeypatch):
    monkeypatch.setattr("apps.adjudication.soft_labels._ITEMS_AT_ONCE", 7)
    project, names = cast.study(), ["none", "mild", "strong"]
    _, (items, readers, given) = simulate(40, 3)
    rows = [[None] * 5 for _ in range(40)]
    for item, reader, level in zip(items, readers, given, strict=True):
        rows[item][reader] = {"severity": names[level]} | ({"types": ["racist"] * (level - 1)} if level else {})
    *made, unread = read(project, *rows, [None])
    severity, types, why = map(Posteriors, project.question_list)
    model = dawid_skene.fit(items, readers, given, np.full(40, -1), 3, smoothing=dawid_skene.PLAIN)
    wanted = model.posterior(items, readers, given)
    assert severity.labels == names and severity.of(unread.pk) is None
    assert np.allclose([list(severity.of(item.pk).values()) for item in made], wanted)
    for item, levels in zip(made, given.reshape(-1, 3), strict=True):
        assert (types.of(item.pk) is None) == (levels == 0).all()
    assert why.reason and why.of(made[0].pk) is None


@pytest.mark.parametrize(
    ("rows", "reason"), [([], "No item has two"), (["y", "n"], "No item has two"), (["yn", "yy"], "a third")]
)
def test_posteriors_say_why_there_are_none(cast, rows, reason):
    project = cast.project(labels=("y", "n"))
    if rows:
        read(project, *([{"label": name} for name in row] for row in rows))
    assert reason in Posteriors(project.question).reason
