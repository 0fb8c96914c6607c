import pytest

from apps.corpus.models import Item
from apps.projects.models import Member, Project
from apps.taggers.models import FormerPrediction, Prediction


def put(api, *predictions, address="predictions/"):
    return api("manager", "put", address, {"tagger": "m", "predictions": predictions})


def test_an_outside_model_drives_the_order_round_after_round(api, cast):
    first, second = cast.items(cast.project(), 2)
    Project.objects.update(serves_uncertain=True, random_percent=0)
    unsure = {"key": "i1", "label": "no", "probabilities": {"no": 0.6, "yes": 0.4}, "rationale": "Hard."}
    sure = {"item": first.pk, "label": "yes", "score": 0.9}
    assert put(api, sure, unsure).json() == {"added": 2, "replaced": 0, "unchanged": 0}
    assert Item.objects.order_by("rank")[0] == second
    assert put(api, sure | {"score": 0.5}, unsure).json() == {"added": 0, "replaced": 1, "unchanged": 1}
    assert Item.objects.order_by("rank")[0] == first and not FormerPrediction.objects.exists()

    listed = api("manager", "get", "predictions/?tagger=m").json()["results"]
    assert listed[0] == unsure | {"item": second.pk, "tagger": "m", "score": 0.6, "is_prelabel": True}
    assert (
        api("manager", "put", "predictions/shown/", {"show": "nobody"}).json()["message"] == "No pre-labels are shown."
    )
    [tagger] = api("manager", "get", "predictions/taggers/").json()["taggers"]
    assert (tagger["origin"], tagger["predictions"], tagger["prelabels"]) == ("imported", 2, 0)
    assert api("manager", "delete", "predictions/?tagger=m").status_code == 200 and not Prediction.objects.exists()


@pytest.mark.once
def test_one_fault_stores_nothing_and_each_is_named(api, cast):
    cast.items(cast.project(), 2)
    [elsewhere] = cast.items(cast.project(slug="other"), 1)
    good = {"key": "i0", "label": "yes"}
    said = put(
        api, good, good, {"item": elsewhere.pk, "label": "no"}, {"key": "i1", "label": "ye"}, {"label": "no"}
    ).text
    for words in ("1: The item", "2: The project has no such item", "3: “ye” is not one", "4: Name one item"):
        assert f"predictions.{words}" in said
    assert not Prediction.objects.exists()


@pytest.mark.once
def test_several_questions_and_a_manager_who_annotates(api, cast):
    cast.items(project := cast.study(), 1)
    assert put(api, {"key": "i0", "answers": {"severity": "mild", "types": []}}).json()["added"] == 2
    strong = {"key": "i0", "label": "strong", "probabilities": {"strong": 1}}
    assert put(api, strong, address="predictions/?question=severity").json()["replaced"] == 1
    Member.objects.create(project=project, user=cast.manager, role="annotator")
    address = "predictions/?question=severity&tagger=m"
    assert "reveal=true" in api("manager", "get", address).text
    [listed] = api("manager", "get", f"{address}&reveal=true").json()["results"]
    assert (listed["answers"], listed["probabilities"]) == ({"severity": "strong"}, {"severity": {"strong": 1}})
    assert api("manager", "post", "next/").status_code == 204
