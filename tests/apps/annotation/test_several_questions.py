import pytest

from apps.annotation import prelabels
from apps.annotation.models import Annotation
from apps.annotation.services import leases
from apps.api.answers import answer_in
from apps.taggers.models import Prediction


def suggest(project, item, key, value, **origin):
    question = project.about(key).question
    Prediction.objects.create(item=item, question=question, answer={key: value}, **origin)


def test_each_question_has_its_own_prelabel_and_a_hidden_one_was_not_seen(cast):
    project = cast.study()
    project.unassisted_percent = 0
    [item] = cast.items(project, 1)
    suggest(project, item, "severity", "mild", tagger="a", score=0.5)
    suggest(project, item, "types", ["racist"], tagger="b")
    severity, types, why = project.question_list

    shown = leases.serve(actor=cast.ann, project=project).prelabel
    assert prelabels.of_question(shown, severity) == {"tagger": "a", "severity": "mild", "score": 0.5}
    assert prelabels.of_question(shown, types) == {"tagger": "b", "types": ["racist"]}
    assert prelabels.of_question(shown, why) is None
    assert prelabels.to_native(shown, project)["answers"] == {"severity": "mild", "types": ["racist"]}

    cast.label_next(cast.ann, project, severity="none")
    seen = Annotation.objects.get().prelabel
    assert seen == {"severity": "mild", "by_question": {"severity": {"tagger": "a", "score": 0.5}}}


def test_the_api_checks_each_value_against_its_kind(cast):
    project = cast.study()
    given = {"severity": "mild", "types": ["racist"], "why": "Because"}
    assert answer_in({"answers": given}, project) == given
    with pytest.raises(Exception, match="Expected a list"):
        answer_in({"answers": {"types": "racist"}}, project)


def test_the_only_question_is_under_its_kinds_name_whatever_its_key(cast):
    project = cast.study([{"key": "tone", "kind": "label", "labels": ["warm"]}])
    assert (
        answer_in({"label": "warm"}, project) == answer_in({"answers": {"tone": "warm"}}, project) == {"tone": "warm"}
    )
