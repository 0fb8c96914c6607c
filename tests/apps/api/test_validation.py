from rest_framework.fields import Field

from apps.annotation.models import Annotation


def served(api, task):
    api.cast.items(api.cast.project(task), 1)
    return f"items/{api('ann', 'post', 'next/').json()['id']}/"


def test_an_unknown_key_is_named_and_nothing_is_saved(api):
    item, span = served(api, "spans"), {"start": 0, "end": 4, "label": "yes"}
    for body, named in (
        ({"spans": [span], "rationale": "Plainly"}, "rationale: Unknown key."),
        ({"spans": [span, {**span, "chain": "a"}]}, "spans.1.chain: Unknown key."),
    ):
        reply = api("ann", "post", f"{item}annotation/", body)
        assert reply.status_code == 400 and reply.json()["error"]["message"].startswith(named)
    assert not Annotation.objects.exists()
    assert api("ann", "post", f"{item}annotation/", {"spans": [span]}).status_code == 200


def test_a_huge_bad_list_is_refused_at_its_first_faults(api, monkeypatch):
    item, checked, check = served(api, "spans"), [], Field.validate_empty_values
    monkeypatch.setattr(Field, "validate_empty_values", lambda *given: checked.append(1) or check(*given))
    details = api("ann", "post", f"{item}annotation/", {"spans": [{}] * 100_000}).json()["error"]["details"]
    assert details[:2] == ["spans.0.start: This field is required.", "spans.0.end: This field is required."]
    assert len(details) == len(checked) == 10


def test_skipping_an_answered_item_says_that_the_answer_stands(api):
    item = served(api, "classify")
    api("ann", "post", f"{item}annotation/", {"label": "yes"})
    reply = api("ann", "post", f"{item}skip/")
    assert reply.status_code == 409 and "that answer stands" in reply.json()["error"]["message"]
