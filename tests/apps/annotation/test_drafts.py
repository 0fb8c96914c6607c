import json

from apps.annotation.models import Annotation, Lease

SPANS = [{"start": 0, "end": 4, "label": "PER"}]


def test_a_draft_is_no_annotation_and_a_stale_one_changes_nothing(cast):
    [item] = cast.items(cast.project("spans", ("PER",)), 1)
    client = cast.client(cast.ann)
    client.get("/p/study/label/")

    def post(what, spans):
        data = {"spans": json.dumps(spans), "submissions": 0}
        return client.post(f"/p/study/label/{item.pk}/{what}/", data, headers={"hx-request": "true"}).status_code

    assert post("draft", SPANS) == 204
    assert (Lease.objects.get().draft["spans"], Annotation.objects.count()) == (SPANS, 0)
    assert [post("answer", []), post("answer", []), post("draft", SPANS)] == [200, 200, 409]
    assert (Lease.objects.get().draft, Annotation.objects.get().answer) == (None, {"spans": []})


def test_ticked_labels_come_back_for_their_author_alone(cast):
    [item] = cast.items(cast.project("multilabel"), 1)
    ann, ben = cast.client(cast.ann), cast.client(cast.ben)
    ann.get("/p/study/label/")
    ann.post(f"/p/study/label/{item.pk}/draft/", {"labels": ["no"]})
    assert b'value="no" checked' in ann.get("/p/study/label/").content
    assert b'value="no" checked' not in ben.get("/p/study/label/").content
