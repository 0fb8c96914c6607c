from tests.apps.pages import Pages


def test_saving_guidelines_does_not_overwrite_an_example_added_meanwhile(cast):
    pages, client = Pages(cast), cast.client(cast.manager)
    project = pages.project
    opened_with = project.guidelines_digest
    pages.rule("judge", pages.dispute(), label="yes", note="An example", as_example="on")

    refused = client.post("/p/study/guidelines/edit/", {"text": "Mine", "based_on": opened_with})
    project.refresh_from_db()
    assert refused.context["form"].non_field_errors()
    assert refused.context["form"]["text"].value() == "Mine"
    assert "An example" in project.guidelines

    client.post("/p/study/guidelines/edit/", {"text": "Mine", "based_on": project.guidelines_digest})
    project.refresh_from_db()
    assert project.guidelines == "Mine"
