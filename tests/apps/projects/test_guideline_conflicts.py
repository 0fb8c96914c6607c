from apps.projects.services.guidelines import add_example


def test_saving_guidelines_does_not_overwrite_an_example_added_meanwhile(cast):
    project, client = cast.project(), cast.client(cast.manager)
    opened_with = project.guidelines_digest
    add_example(actor=cast.judge, project=project, markdown="An example")

    refused = client.post("/p/study/guidelines/edit/", {"text": "Mine", "based_on": opened_with})
    project.refresh_from_db()
    assert refused.context["form"].non_field_errors()
    assert refused.context["form"]["text"].value() == "Mine"
    assert "An example" in project.guidelines

    client.post("/p/study/guidelines/edit/", {"text": "Mine", "based_on": project.guidelines_digest})
    project.refresh_from_db()
    assert project.guidelines == "Mine"
