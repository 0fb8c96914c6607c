from apps.questions.label_set import ORDER_UNCONFIRMED


def test_an_imported_scale_waits_for_its_order(api):
    project = api.cast.project(labels=(), scale="ordinal")
    outcome = api.cast.load(project, "text,label\nOne,high\nTwo,low\n")
    assert outcome.details == [ORDER_UNCONFIRMED]
    assert api("manager", "get", "/api/v1/projects/study/").json()["is_order_confirmed"] is False
    shown = api("manager", "patch", "/api/v1/projects/study/", {"label_order": ["low", "high"]}).json()
    assert (shown["is_order_confirmed"], [each["name"] for each in shown["labels"]]) == (True, ["low", "high"])
