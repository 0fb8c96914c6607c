from apps.annotation.services import leases
from apps.audit.models import Event
from apps.projects.exposure_limits import read_today
from apps.projects.models import Project


def test_a_personal_limit_stops_harmful_items_for_that_person_and_day_only(cast):
    harmful, harmless = cast.project("rhetoric", ()), cast.project(slug="other")
    cast.items(harmful, 5), cast.items(harmless, 5)
    client = cast.client(cast.ann)
    client.post("/p/study/care/", {"daily_limit": 2, "break_minutes": 10})
    cast.ann.refresh_from_db()
    cast.label_next(cast.ann, harmless, label="yes")
    cast.label_next(cast.ann, harmful, label="none")
    leases.skip(actor=cast.ann, project=harmful, item_id=leases.serve(actor=cast.ann, project=harmful).item_id)

    assert read_today(cast.ann) == 2
    assert client.get("/p/study/label/").context["limit_reached"]
    assert leases.serve(actor=cast.ann, project=harmful) is None
    assert leases.serve(actor=cast.ann, project=harmless) and leases.serve(actor=cast.ben, project=harmful)
    Event.objects.update(at="2020-01-01T00:00Z")
    assert leases.serve(actor=cast.ann, project=harmful)


def test_any_project_can_be_marked_harmful(cast):
    cast.project()
    client = cast.client(cast.manager)
    assert "data-covered" not in client.get("/p/study/items/").text
    settings = {"name": "Study", "readings": 2, "overlap_percent": 100, "unassisted_percent": 20, "is_harmful": "on"}
    client.post("/p/study/settings/", settings)
    assert Project.objects.get().is_harmful
    assert "data-covered" in client.get("/p/study/items/").text
