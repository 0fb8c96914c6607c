from apps.jobs import running
from apps.review.models import Decision, Follow, Post
from tests.apps.api.conftest import Api
from workers.tasks import HANDLERS


def test_posts_and_follows_are_pushed_and_only_standing_measures_and_removals_come_out(desk):
    api, review = Api(desk.cast), f"/api/v1/projects/{desk.project.slug}/review"
    post = {"id": "1", "account": "new@example.org", "text": "Hello", "created_at": "2026-01-01T00:00:00Z"}
    for kind, rows in (("posts", [post]), ("follows", [{"account": "new@example.org", "follows": 'a,"b'}])):
        running.run(api("manager", "post", f"{review}/{kind}/", {kind: rows}).json()["id"], HANDLERS)
    assert Post.objects.get(account__key="new@example.org").text == "Hello"
    assert Follow.objects.get(account__key="new@example.org").target == 'a,"b'

    for outcome in ("mute", "block", "watch", "no-action"):
        desk.decided(outcome, desk.account(f"{outcome}@example.org"))
    Decision.objects.filter(outcome="mute").update(lapses_on="2020-01-01")
    [standing], [removed] = (
        api("ann", "get", f"{review}/{each}/").json()["results"] for each in ("decisions", "removals")
    )
    assert list(standing) == ["account", "handle", "outcome", "rule", "decided_on", "lapses_on"]
    assert (standing["account"], removed["account"], removed["reason"]) == (
        "block@example.org",
        "mute@example.org",
        "lapsed",
    )
