import pytest

from apps.core import markdown
from apps.projects.access import roles_of
from apps.projects.models import Project
from tests.apps.pages import Pages


def create(cast, **fields):
    form = {"name": "Study", "task": "classify", "labels": "a\n\n b \nA", "scale": "nominal", "readings": 2}
    return cast.client(cast.manager).post("/new/", form | fields)


@pytest.mark.parametrize(
    ("task", "labels"),
    [
        ("classify", ["a", "b"]),
        ("multilabel", ["a", "b"]),
        ("address", ["address", "reference", "not a name", "too little context"]),
        ("rhetoric", ["none", "bad-faith argument", "sport", "biological essentialism"]),
    ],
)
def test_a_project_starts_from_its_task_under_a_free_slug(cast, task, labels):
    cast.project(slug="study")
    assert create(cast, task=task).url == "/p/study-2/"
    assert Project.objects.get(slug="study-2").question.label_names == labels


def test_a_name_is_refused_only_if_the_person_can_see_its_project(cast):
    cast.project()
    Project.objects.create(slug="theirs", name="Ferries", task="classify")
    assert create(cast, name="Ferries").url == "/p/ferries/"
    assert "You already have a project of this name" in create(cast, name="Ferries").text
    assert Project.objects.count() == 3


def test_whoever_makes_a_review_project_can_open_its_cases(cast):
    cast.project()
    create(cast, name="Queue", task="review")
    assert roles_of(cast.manager, Project.objects.get(slug="queue")) == {"manager", "moderator"}


def test_an_interval_scale_with_words_for_labels_is_refused_on_the_form(cast):
    cast.project()
    assert create(cast, scale="interval").context["form"].errors
    assert Project.objects.count() == 1


def test_guidelines_are_previewed_without_saving(cast):
    pages = Pages(cast, items=0)
    assert pages.get("manager", "edit-guidelines").context["form"]["text"].value() == "## yes\n\n## no"
    assert "<em>Be</em>" in pages.post("manager", "edit-guidelines", text="*Be* kind").text
    assert Project.objects.get().guidelines == ""
    cast.client(cast.manager).post("/p/study/guidelines/edit/", {"text": "*Be* kind"})
    assert "<em>Be</em>" in pages.get("ann", "guidelines").text


def test_markdown_runs_no_script_and_loads_no_image():
    html = markdown.render("<script>x</script> [a](javascript:x) ![b](/b.png)")
    assert not any(part in html for part in ("<script", "<img", 'href="javascript'))
