import json

from apps.corpus.models import Item

OSLO = {"start": 3, "end": 7, "label": "LOC"}


def test_a_span_dispute_can_be_discarded_without_an_answer_or_settled_as_an_example(cast):
    project, judge = cast.project("spans", ["LOC"]), cast.client(cast.judge)
    readings = [{"annotator": "a", "spans": [OSLO]}, {"annotator": "b", "spans": []}]
    cast.load(project, [{"text": "to Oslo", "annotations": readings}])

    def rule(**data):
        item = Item.objects.get()
        judge.post(f"/p/study/adjudicate/{item.pk}/rule/", {"revision": item.revision, **data})
        assert judge.get(f"/p/study/adjudicate/{item.pk}/").status_code == 200
        assert judge.get(f"/p/study/discussions/{item.pk}/").status_code == 200
        return Item.objects.get()

    assert rule(outcome="discarded").state == "discarded"
    settled = rule(outcome="settled", spans=json.dumps([OSLO]), as_example="on", note="A city")
    assert settled.final.answer == {"spans": [OSLO]}
    assert "**Oslo (LOC)**. A city" in settled.project.guidelines
