from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.questions.label_set import ORDER_UNCONFIRMED, append_labels


def test_a_scale_waits_for_its_order(api):
    project = api.cast.project(labels=(), scale="ordinal")
    append_labels(project.question, ["high", "low"])
    assert api.cast.load(project, "text\nOne\n").details == [ORDER_UNCONFIRMED]
    assert api("manager", "get", "/api/v1/projects/study/").json()["is_order_confirmed"] is False
    shown = api("manager", "patch", "/api/v1/projects/study/", {"label_order": ["low", "high"]}).json()
    assert (shown["is_order_confirmed"], [each["name"] for each in shown["labels"]]) == (True, ["low", "high"])


def test_the_list_asks_as_many_queries_for_many_projects_as_for_one(api):
    def listed():
        with CaptureQueriesContext(connection) as queries:
            rows = api("manager", "get", "/api/v1/projects/").json()["results"]
        return {row["slug"]: row["scale"] for row in rows}, len(queries)

    api.cast.project(scale="ordinal")
    listed()  # the first request makes the token and records its use
    _, for_one = listed()
    api.cast.project(slug="plain")
    api.cast.project("review", (), slug="queue")
    assert listed() == ({"study": "ordinal", "plain": "nominal", "queue": "nominal"}, for_one)
