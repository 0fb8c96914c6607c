import pytest

from apps.projects.models import Member
from apps.review.models import Post, Report

pytestmark = pytest.mark.once


def statement(team):
    [row] = team.get("ann", "follow").context["tell_rows"]
    return row.statement


def test_a_link_that_would_show_who_reported_is_left_out_until_a_moderator_puts_it_in(team):
    case = team.propose(team.account(posts=4))
    plain, reply, mention, quote = posts = list(Post.objects.filter(account=case.account).order_by("pk"))
    reply.replies_to, mention.text = "17", "Go away, @wren"
    quote.context = [{"kind": "quote", "url": "https://example.org/@wren/1"}]
    Post.objects.bulk_update(posts, ["replies_to", "text", "context"])
    decision = team.review("ann", case, "Limit", [post.pk for post in posts])
    assert all(post.url in statement(team).text for post in posts)  # nobody has reported it

    private = "https://example.org/private/9"
    Report.objects.create(
        project=team.project, account=case.account, case=case, comment="Wren here", private_posts=[private]
    )
    decision.private_posts = [private]
    decision.save()
    made = statement(team)
    assert [post.url in made.text for post in posts] == [True, False, False, False]
    assert "- 4 that we do not link to" in made.text and private not in made.text and "wren" not in made.text.lower()
    assert team.get("ben", "case", case).context["statement"] == made
    chosen = team.post("ann", "case-statement", case, statement=made.name, link=[reply.pk, "private-0"]).text
    assert reply.url in chosen and private in chosen and plain.url not in chosen


def test_it_names_the_communitys_measure_and_what_an_appeal_made_of_it(team):
    case = team.closed("Suspend")
    assert "we decided on the measure “Suspend”: your account is suspended." in statement(team).text
    assert "who had no part in the decision will hear you" in statement(team).text
    team.appeal(case, "softened", "Limit")
    text = statement(team).text
    assert "“Suspend”" in text and "Two moderators read" in text and "replaced" not in text
    assert "softened it. We decided instead on the measure “Limit”: your account is limited." in text


def test_it_promises_no_uninvolved_moderator_to_a_team_of_two(team):
    Member.objects.filter(user=team.cast.cat, role="moderator").delete()
    case = team.closed("Suspend")
    assert "the same people will hear you" in statement(team).text
    team.appeal(case, "reversed", who="ben")
    assert "a moderator who had a part in the case heard your appeal and reversed it" in statement(team).text


def test_it_promises_no_hearing_that_the_team_cannot_give(team):
    Member.objects.filter(user=team.cast.cat, role="moderator").delete()
    team.appeal(team.closed("Limit"), "kept", who="ben")
    assert "an appeal must wait until another joins the team" in statement(team).text
