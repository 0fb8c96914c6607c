from apps.corpus.models import Final
from tests.apps.adjudication.test_rules import labelled

ROOT = "/api/v1/projects/study/settlements/"


def test_a_rule_is_previewed_applied_listed_and_undone(api):
    labelled(api.cast.project(labels="ab"), "aab", "ab")
    found = api("manager", "post", f"{ROOT}preview/", {"rule": "majority"}).json()
    assert (found["settles"], found["examples"][0]["final"], Final.objects.count()) == (1, {"label": "a"}, 0)
    assert api("manager", "post", ROOT, {"rule": "median"}).status_code == 409
    assert api("manager", "post", ROOT, {"rule": "majority"}).json()["state"] == "done"
    [listed] = api("judge", "get", ROOT).json()["results"]
    assert (listed["rule"], listed["standing"], Final.objects.get().source) == ("majority", 1, "majority")
    assert api("manager", "post", f"{ROOT}1/undo/", {}).status_code == 200 and not Final.objects.exists()
