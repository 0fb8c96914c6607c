import pytest
from playwright.sync_api import expect

# A command's job, which no worker takes, and which stays running for as long as the test needs.
RUNNING = """
from datetime import timedelta
from django.utils import timezone
from apps.jobs.models import Job
from apps.projects.access import system_actor
from apps.projects.models import Project
Job.objects.create(
    project=Project.objects.get(slug="{slug}"), actor=system_actor(), name="train", title="Train tybert and pre-label",
    queue="models", state="running", attempt=1, is_foreground=True, touched_at=timezone.now() + timedelta(hours=1),
    done=40, total=150, message="Training", losses=[[1, 0.9], [20, 0.5], [40, 0.3]], leaves="It made no version.",
)
"""


@pytest.fixture
def training(admin, new_project, visitors):
    slug = new_project([{"text": "Mira is in Oslo"}], "--task", "spans", "--labels", "PER,LOC")
    visitors.site.python(RUNNING.format(slug=slug))
    admin.goto(f"/p/{slug}/taggers/")
    return slug


def test_a_click_on_cancel_outlasts_the_panels_refresh(admin, training):
    admin.get_by_role("button", name="Cancel").hover()
    admin.mouse.down()
    for _ in range(2):
        admin.wait_for_event("requestfinished", lambda request: "/jobs/?" in request.url)
    admin.mouse.up()
    expect(admin.locator("[data-job=cancelled]")).to_contain_text("It was cancelled. It made no version.")
    expect(admin.get_by_role("button", name="Pre-label", exact=True)).to_be_enabled()
