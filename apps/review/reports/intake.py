"""Storing what the server sent. Nothing here depends on the lists, or names an account in a message."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from django.db import transaction
from django.utils import timezone

from apps.audit import services as audit
from apps.core.db.expressions import among
from apps.jobs.models import Job
from apps.review.context.unnaming import unnamed
from apps.review.data import digests
from apps.review.data.accounts import AccountIndex
from apps.review.data.posts.writing import write_posts
from apps.review.models import Account, AccountOnServer, Case, Erasure, Post, PostOnServer, Report, Setup
from apps.review.reports import joining
from apps.review.servers.server import Profile, Server, ServerPost, ServerReport, Unread

NEW, OPENED, JOINED, WAITING = "new", "opened a case", "joined an open case", "joined a decision"
GREW = "earlier reports that gained posts"
ERASED = "reports left out, from before their account was erased"
RESOLVED = "reports left out, resolved on the server already"
AMBIGUOUS = "reports left out, naming a handle that two accounts have had"
_LONGEST_CATEGORY = 100


@dataclass
class Intake:
    """For one job. The caller has checked the role."""

    job: Job
    server: Server
    counts: Counter[str] = field(default_factory=Counter)
    arrived: list[tuple[Report, Profile]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.project, self.index = self.job.project, AccountIndex(self.job.project)

    def take(self, reports: Sequence[ServerReport]) -> None:
        """The posts go first, and then the reports in one transaction. If it stops between, the next pull goes on."""
        if not (wanted := self._unknown_or_grown(reports)):
            return
        # Twice, since saving posts takes the lock many times, and an erasure may come between.
        with self.index.writing():
            posts = [post for report in wanted if not self._was_erased(report) for post in _public(report)]
        self.save_posts([replace(post, row=unnamed(self.project, post.row)) for post in posts])
        with self.index.writing():
            kept = [report for report in wanted if not self._was_erased(report)]
            accounts = self.index.accounts(report.account.name for report in kept)
            counts = Counter({ERASED: len(wanted) - len(kept)})
            for report in sorted(kept, key=lambda each: each.at or timezone.now()):
                account = accounts.get(report.account.name)
                counts.update(self._store(report, account) if account else [AMBIGUOUS])
        self.counts += counts

    def save_posts(self, posts: Collection[ServerPost]) -> None:
        """Those that are held stay as they are: mending one would make an open form stale."""
        held = Post.objects.filter(among("key", [post.row.key for post in posts]), project=self.project)
        known = set(held.values_list("key", flat=True))
        if new := [post.row for post in posts if post.row.key not in known]:
            write_posts(job=self.job, posts=new, notes=Counter())
        with transaction.atomic():
            Setup.lock(self.project)
            ids = {post.row.key: post.id for post in posts}
            PostOnServer.objects.bulk_create(
                [
                    PostOnServer(post_id=pk, host=self.server.host, key=ids[key])
                    for pk, key in held.values_list("pk", "key")
                ],
                update_conflicts=True,
                unique_fields=["post"],
                update_fields=["host", "key"],
            )

    def note_id(self, account: Account, profile: Profile) -> None:
        """Call under the project's lock."""
        known = {"account": account, "host": self.server.host, "key": profile.id}
        if not AccountOnServer.objects.filter(**known).exists():
            AccountOnServer.objects.create(**known)

    def _unknown_or_grown(self, reports: Sequence[ServerReport]) -> list[ServerReport]:
        by_id = {report.id: report for report in reports}
        held = Report.objects.filter(among("key", by_id), project=self.project, host=self.server.host)
        stored, wanted = {each.key: each for each in held.select_related("case")}, []
        for report in by_id.values():
            if not (known := stored.get(report.id)):
                self.counts[RESOLVED] += report.is_resolved
                wanted += [] if report.is_resolved else [report]
                continue
            if known.is_resolved != report.is_resolved:
                held.filter(pk=known.pk).update(is_resolved=report.is_resolved)
            if _is_undecided(known) and len(report.posts) > len(known.posts) + len(known.private_posts):
                wanted.append(report)
        return wanted

    def _was_erased(self, report: ServerReport) -> bool:
        """One made after the erasure is of new conduct. One that was held then is known, whatever its date."""
        if not (erased_at := self.index.erased_at(report.account.name)):
            return False
        digest = digests.of_report(self.project, self.server.host, report.id)
        was_held = Erasure.objects.filter(project=self.project, digest=digest).exists()
        return was_held or not (report.at and erased_at < report.at <= timezone.now())

    def _store(self, given: ServerReport, account: Account) -> list[str]:
        """Return what to count it as."""
        # Deciding locks this row too, so the report comes before a decision or after it.
        account = Account.objects.select_for_update(no_key=True).get(pk=account.pk)
        self.note_id(account, given.account)
        posts, links = self._cited(given, account)
        identity = {"project": self.project, "host": self.server.host, "key": given.id}
        if report := Report.objects.filter(**identity).first():
            if not _is_undecided(report) or {*report.posts, *report.private_posts}.issuperset([*posts, *links]):
                return []
            counted = [GREW]
        else:
            case, is_waiting = joining.place(account, [*posts, *links])
            report = Report(**identity, account=account, case=case, is_waiting=is_waiting)
            report.comment, report.rules = given.comment, list(given.rules)
            report.category, report.url = given.category[:_LONGEST_CATEGORY], self.server.report_url(report)
            report.reported_at = min(given.at or report.received_at, report.received_at)
            counted = [NEW, WAITING if is_waiting else OPENED if joining.is_fresh(case) else JOINED]
        joining.outdate_if_new(report.case, [*posts, *links])
        report.posts = list(dict.fromkeys([*report.posts, *posts]))
        report.private_posts = list(dict.fromkeys([*report.private_posts, *links]))
        report.save()
        if not report.is_waiting:
            joining.take_over_waiting(report.case)
        # A reported post has left the import that brought it, so undoing that does not take it away.
        Post.objects.filter(among("pk", posts)).update(added_by=None)
        audit.record(self.job.actor, self.project, "report.received", case=report.case_id)
        self.arrived.append((report, given.account))
        return counted

    def _cited(self, report: ServerReport, account: Account) -> tuple[list[int], list[str]]:
        """The ids of the posts that are held, and the links to the others. Neither, for one that was erased."""
        own = Post.objects.filter(among("key", [post.row.key for post in _public(report)]), account=account)
        ids = dict(own.values_list("key", "pk"))
        posts = [ids[post.row.key] for post in _public(report) if post.row.key in ids]
        links = [post.url for post in report.posts if isinstance(post, Unread)]
        if not self.index.erased_at(report.account.name):
            links += [post.row.url for post in _public(report) if post.row.key not in ids]
        return posts, [link for link in links if link and not self.index.is_erased_post(link)]


def _public(report: ServerReport) -> list[ServerPost]:
    return [post for post in report.posts if isinstance(post, ServerPost)]


def _is_undecided(report: Report) -> bool:
    """Only these may gain posts, or a pull would bring back those that have expired."""
    is_under_review = report.case.stage in (Case.Stage.FIRST, Case.Stage.SECOND)
    return not report.is_expired and (report.is_waiting or is_under_review)
