from apps.projects.models import Project

QUESTIONS = [
    {"key": "harm", "kind": "scale", "labels": [-1, 0, 1]},
    {"key": "types", "kind": "labels", "when": {"harm": [1]}},
]


def test_questions_are_made_read_changed_and_deleted(api):
    api.cast.project()
    made = api("manager", "post", "/api/v1/projects/", {"slug": "new", "questions": QUESTIONS}).json()
    assert (made["task"], made["scale"], made["labels"]) == ("questions", None, [])
    project = "/api/v1/projects/new/"
    listed = api("manager", "get", f"{project}questions/").json()
    assert listed["questions"][1]["when"] == {"harm": ["1"]}
    assert api("manager", "post", f"{project}questions/", listed).json()["message"].startswith("Nothing was different")

    labelled = api("manager", "patch", f"{project}?question=types", {"new_labels": ["sexist"]}).json()
    assert [label["name"] for label in labelled["labels"]] == ["sexist"]
    moved = api("manager", "patch", f"{project}questions/types/", {"when": {}, "place": 1}).json()
    assert moved["message"] == "Changed “types”. Changed the order."
    assert api("manager", "delete", f"{project}questions/harm/").status_code == 204
    assert Project.objects.get(slug="new").question.label_names == ["sexist"]
