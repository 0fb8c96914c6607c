import json
import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.jobs.models import Job
from apps.projects.access import system_actor
from apps.review.cases import queries
from apps.review.data.erasing import erase_named
from apps.review.data.expiry import expire_posts
from apps.review.data.merging import merge
from apps.review.data.posts.undoing import start_undo
from apps.review.models import Account, AccountOnServer, Case, Decision, Opening, Post, Report, Setup
from apps.review.reports.fetching import NO_POSTS
from tests.apps.review.cases.conftest import in_days
from tests.mastodon_server import DOMAIN, REPORTER

once = pytest.mark.once
KIT = f"kit@{DOMAIN}"


def import_file(desk, tmp_path, flags, content):
    (path := tmp_path / "file").write_text(content)
    desk.command("import", *flags, str(path))


def test_a_report_opens_a_case_with_its_posts_pinned_and_its_comment_covered(desk, server):
    desk.account(KIT, posts=2)
    comment = f"<b>Please look</b>. @{REPORTER['username']}, {REPORTER['email']}"
    case = desk.reported("kit", "The reported words.", comment=comment, at=timezone.now() - timedelta(days=3))
    page = desk.page("ann", "case", case)
    assert '<p class="excerpt whole" dir="auto">&lt;b&gt;Please look&lt;/b&gt;. [removed], [removed]' in page
    assert (
        page.index(f"{server.url}/admin/reports/1") < page.index("The reported words.") < page.index("Why it is here")
    )
    assert "Invented remark" not in page and "Show 2 other posts" in page
    assert "Reported 3\xa0days ago" in desk.page("ann", "review-queue")
    assert desk.decide("ann", case, "mute", post=Report.objects.get().posts).status_code == 200
    assert "Please look" not in "".join(desk.exported())


@once
def test_private_posts_are_cited_by_link_and_never_stored(desk, server):
    posts = [server.post("kit", f"Whispered {each}", visibility=each) for each in ("private", "direct")]
    server.report("kit", posts)
    desk.pull()
    links, case = [post["url"] for post in posts], Case.objects.get()
    assert Report.objects.get().private_posts == links and not Post.objects.exists()
    page = desk.page("ann", "case", case)
    assert all(link in page for link in links) and "Whispered" not in page
    assert desk.decide("ann", case, "mute", private_post="https://example.org/other").status_code == 409
    assert desk.decide("ann", case, "mute", private_post=links[1]).status_code == 200
    assert desk.decide("ann", case, "mute", private_post=links[1], revision=0).status_code == 200  # sent twice
    assert Decision.objects.get().private_posts == links[1:]
    assert "for 1 post against the rule" in desk.page("ann", "case", case)


@once
def test_the_number_of_reports_ranks_nothing_and_marks_nothing_for_training(desk, server):
    proposed = desk.propose(score=0.99)
    first, second = desk.reported("ada"), desk.reported("kit")
    before = list(Account.objects.order_by("pk").values()), list(Post.objects.order_by("pk").values())
    with CaptureQueriesContext(connection) as warming:
        desk.page("ann", "review-queue")
    for _ in range(8):
        server.report("kit", server.reports[1]["statuses"])
    assert "8 joined an open case" in desk.pull()
    assert list(queries.waiting(desk.cast.ann, desk.project, "first")) == [first, second, proposed]
    assert (list(Account.objects.order_by("pk").values()), list(Post.objects.order_by("pk").values())) == before
    with CaptureQueriesContext(connection) as many:
        desk.page("ann", "review-queue")
    assert len(many) <= len(warming)


@once
def test_a_joining_report_makes_a_form_stale_only_if_it_brings_new_posts(desk, server):
    case = desk.reported()
    server.report("kit", server.reports[0]["statuses"], comment="Me too")
    server.report("kit")
    desk.pull()
    assert Case.objects.get().revision == 0
    assert desk.reported("kit", "More words.") == case
    assert "A report or an import has changed" in desk.decide("ann", case, "no-action", revision=0).text
    assert desk.decide("ann", case, "no-action").status_code == 200


def test_a_report_joins_a_standing_decision_and_dismissing_it_lifts_nothing(desk, server):
    desk.decide("ann", case := desk.reported(), "mute")
    exported = desk.exported()
    assert desk.reported("kit", "Later words.") == case and Case.objects.get().stage == "closed"
    assert "Reported after a decision" in desk.page("ben", "review-queue")
    assert "Later words." in desk.page("ben", "case", case)
    seen = Report.objects.latest("pk")
    desk.reported("kit", "Words that came while the page was open.")
    assert desk.post("ben", "case-dismiss-reports", case, through=seen.pk).status_code == 302
    assert desk.post("ben", "case-dismiss-reports", case, through=seen.pk).status_code == 409
    assert list(Report.objects.order_by("pk").values_list("is_waiting", flat=True)) == [False, False, True]
    assert desk.exported() == exported and Decision.objects.get().is_in_force
    # Neither the dismissed report nor the waiting one holds up an appeal.
    assert desk.post("ben", "case-appeal", case, grounds="I was quoting.").status_code == 200
    assert desk.reported("kit", "Words during the appeal.") == case
    assert desk.hear("cat", case, "kept").status_code == 200
    desk.post("ben", "case-again", case)
    assert Report.objects.filter(case=desk.case_of("kit"), is_waiting=False).exclude(case=case).count() == 2
    assert "Reported after a decision" not in desk.page("ben", "review-queue")


@once
def test_a_cleared_account_gets_a_new_case_only_for_other_posts(desk, server):
    desk.decide("ann", case := desk.reported(), "no-action")
    server.report("kit", server.reports[0]["statuses"])
    assert "1 joined a decision" in desk.pull()
    new = desk.reported("kit", "Other words.")
    assert new != case and Report.objects.filter(case=new, is_waiting=False).count() == 2


@once
def test_a_second_reviewer_is_not_told_that_the_server_has_acted(desk, server):
    desk.decide("ann", case := desk.reported(), "block")
    server.reports[0]["action_taken"] = True
    desk.pull()
    assert Report.objects.get().is_resolved
    assert "Resolved" not in desk.page("ben", "case", case) + desk.page("ben", "review-queue")


@once
def test_a_reported_account_looks_the_same_on_a_list_and_off_it(desk, server, tmp_path):
    def seen(case):
        page = desk.page("ann", "case", case).partition("<main")[2]
        return re.sub(r"\d+|ada|kit|sam", "", re.sub(r'(value|hx-headers)=("[^"]*"|\'[^\']*\')', "", page))

    desk.propose(desk.account(f"sam@{DOMAIN}"))
    import_file(desk, tmp_path, ["--list", "comparison"], f"ada@{DOMAIN}")
    on_list, off_list, proposed = desk.reported("ada"), desk.reported("kit"), desk.reported("sam")
    before = [seen(off_list), seen(proposed)]
    assert on_list.account.group == "comparison" and seen(on_list) == before[0]
    import_file(desk, tmp_path, ["--list", "comparison"], f"{KIT}\nsam@{DOMAIN}")
    assert Account.objects.filter(group="comparison").count() == 3
    assert [seen(off_list), seen(proposed)] == before


@once
def test_undoing_an_import_leaves_a_reported_case_and_its_posts(desk, server, tmp_path):
    posts = [server.post("kit", f"Invented remark {n}.") for n in range(3)]
    import_file(desk, tmp_path, ["--posts"], json.dumps(posts))
    imported, case = Job.objects.get(), desk.propose(Account.objects.get())
    server.report("kit", posts[2:])
    desk.pull()
    start_undo(actor=system_actor(), project=desk.project, job=imported)
    assert desk.work().message == "Removed 2 posts."
    assert Case.objects.get(pk=case.pk).proposal is None
    assert "Invented remark 2." in desk.page("ann", "case", case)


def test_an_erased_accounts_reports_do_not_come_back_but_new_conduct_does(desk, server):
    desk.reported(comment="Old comment")
    old_posts = [*server.reports[0]["statuses"], server.post("kit", "Whispered", visibility="direct")]
    server.report("kit", old_posts)
    desk.pull()
    server.report("kit", comment="Made before, and never pulled")
    desk.post("ann", "case-fetch", account=KIT, reason="Waits for a worker")
    erase_named(actor=desk.cast.ann, project=desk.project, name=KIT)
    assert "kit" not in str(list(Job.objects.values()))
    server.reports[0]["created_at"] = timezone.now().isoformat()  # as from a server whose clock is ahead
    assert "from before their account was erased: 3" in desk.pull()
    assert not any(model.objects.exists() for model in (Account, AccountOnServer, Report, Post))
    server.report("kit", [*old_posts, server.post("kit", "New words.")])
    desk.pull()
    report = Report.objects.get()
    assert (report.posts, report.private_posts) == ([Post.objects.get(text="New words.").pk], [])
    assert Post.objects.count() == 1


@once
def test_comments_expire_with_the_posts_and_no_pull_brings_them_back(desk, server):
    closed, _ = desk.reported("ada", comment="Closed"), desk.reported("kit", comment="Open")
    desk.decide("ann", lapsed := desk.reported("sam", comment="Lapsed"), "mute")
    desk.reported("sam", comment="Waiting")
    Decision.objects.filter(case=lapsed).update(lapses_on=in_days(-1))
    desk.decide("ann", closed, "no-action")
    Opening.objects.create(case=closed, reason="Why")
    Setup.objects.update(retention_days=0)
    assert expire_posts(project=desk.project) == 1
    desk.pull()
    assert list(Report.objects.order_by("pk").values_list("comment", flat=True)) == ["", "Open", "Lapsed", "Waiting"]
    assert Post.objects.count() == 3 and not Opening.objects.exists()


@once
def test_merging_two_accounts_keeps_their_reports(desk):
    case, other = desk.reported(), desk.account()
    assert merge(desk.project, case.account, other)
    assert Report.objects.get().account == AccountOnServer.objects.get().account == other


@once
def test_a_timeline_is_fetched_only_when_a_moderator_asks(desk, server):
    server.post("kit", "Something else.")
    server.post("kit", "For followers.", visibility="private")
    case = desk.reported()
    desk.page("ann", "case", case)
    assert not any(path.endswith("/statuses") for path in server.paths) and Post.objects.count() == 1
    desk.post("ann", "case-timeline", case)
    assert desk.work().message == "Fetched its latest 2 public posts, 1 new here."
    assert Post.objects.count() == 2 and Case.objects.get().revision == 0


@once
def test_a_moderator_fetches_an_account_and_says_why(desk, server):
    desk.pull()
    server.post("sam@far.example.org", "Invented words.")
    assert "Say why" in desk.post("ann", "case-fetch", account="sam@far.example.org").text
    desk.post("ann", "case-fetch", account="https://far.example.org/@sam", reason="Seen in a thread")
    job = Job.objects.latest("pk")
    assert "No worker is running" in desk.page("ann", "server-job", job)
    assert desk.get("ben", "server-job", job).url.endswith("/cases/")
    assert desk.work().arguments == {}
    assert desk.get("ann", "server-job", job).url.endswith(f"/cases/{Case.objects.get().pk}/")
    page = desk.page("ann", "case", Case.objects.get())
    assert "Seen in a thread" in page and "Invented words." in page

    server.post("kit", "Hidden by the suspension.")
    server.set_state("kit", "suspend")
    desk.post("ann", "case-fetch", account=KIT, reason="Told by mail")
    assert desk.work().message == NO_POSTS and desk.case_of("kit").opened_by == desk.cast.ann
    desk.post("ann", "case-fetch", account="nobody@far.example.org", reason="Told by mail")
    failed = desk.work()
    assert "knows no account by that name" in failed.message and "nobody" not in str(vars(failed))
