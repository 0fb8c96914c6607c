"""Removing all that is held about one account. Nothing that it reports depends on the lists."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.archiving.scrubbing import ERASED
from apps.audit import services as audit
from apps.audit.models import Event
from apps.core.db.expressions import among
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.cases import exports
from apps.review.context.forgetting import count_parents, erase_parents
from apps.review.data import context, digests, erasure_log, erasure_requests, scrubbing
from apps.review.data.accounts import ResolvedAccount, resolve
from apps.review.data.erasing_samples import erase_samples
from apps.review.data.expiry import drop_topic_samples
from apps.review.data.importing import discard_uploads
from apps.review.data.posts.erasing import forget_mapping, redact_former_posts
from apps.review.data.redacting import redact_evidence, redact_models
from apps.review.follow_through.erasing import keep_to_lift
from apps.review.marks.learning import mark_for_erasure
from apps.review.models import (
    Account,
    AccountModel,
    Case,
    Erasure,
    Follow,
    Followed,
    FormerPost,
    ListEntry,
    Post,
    Setup,
    TopicModel,
)
from apps.review.readers.names import canonical, in_address
from apps.review.reports.forgetting import digests_of_reports, forget_fetches

_ROWS_PER_QUERY = 900
_POSTS_PER_UPDATE = 300


@dataclass(frozen=True)
class DataCounts:
    """How much is stored about an account."""

    is_known: bool  # it has a row, though its posts may have expired
    posts: int
    follows: int  # in both directions
    replies: int  # to its posts, by other accounts
    quotations: int  # likewise, and its posts that were fetched as what another answers

    def __bool__(self) -> bool:
        return self.is_known or bool(self.follows or self.replies or self.quotations)


def count_data(project: Project, who: ResolvedAccount) -> DataCounts:
    follows = Follow.objects.filter(Q(account__in=who.accounts) | Q(pk__in=_followers(project, who).values("pk")))
    posts = Post.objects.filter(account__in=who.accounts)
    replies, quotations = _replies(project, who), _without_quotations(project, who)
    shown = count_parents(project, {digests.of_name(project, name) for name in who.names})
    return DataCounts(bool(who.accounts), posts.count(), follows.count(), len(replies), len(quotations) + shown)


@transaction.atomic
def erase_named(*, actor: User, project: Project, name: str) -> DataCounts | None:
    """Return what was removed, or None if the account is blocked and a second person has yet to agree."""
    require_review(actor, project, Role.MODERATOR, Role.MANAGER)
    Setup.lock(project)
    who = resolve(project, name)
    # Deciding a case locks these rows too, so a decision comes either before the erasure or not at all.
    list(Account.objects.select_for_update(no_key=True).filter(pk__in=[each.pk for each in who.accounts]))
    if not erasure_requests.is_agreed(actor, project, who):
        return None
    found = count_data(project, who)
    _record(project, dict.fromkeys(_remove(actor, project, who), timezone.now()))
    audit.record(actor, project, "account.erased" if found else "erasure.found-nothing", even_if_archived=True)
    return found


@transaction.atomic
def erase_again(*, actor: User, project: Project, erasures: Mapping[str, datetime]) -> int:
    """Apply, by their digests, erasures that a restored backup is too old to have. Return how many accounts went."""
    Setup.lock(project)
    accounts = Account.objects.filter(project=project).values_list("key", "handle")
    followed = Followed.objects.filter(project=project).values_list("key", "handle")
    targets = Follow.objects.filter(account__project=project).values_list("target", flat=True).distinct()
    parents = Post.objects.filter(project=project, replies_to__contains="/").values_list("replies_to", flat=True)

    def is_erased(name: str) -> bool:
        return bool(name) and not digests.of_any_spelling(project, name).isdisjoint(erasures)

    # Match by id. An erasure always includes it, while the handle may now belong to someone else.
    names = {key for key, _ in (*accounts, *followed) if is_erased(key)}
    names |= {name for name in (*targets, *map(in_address, parents.iterator())) if is_erased(name)}
    handles = {canonical(handle) for _, handle in (*accounts, *followed)}
    times, done, count = dict(erasures), set[str](), 0
    for name in sorted(names, key=lambda name: canonical(name) in handles):
        if canonical(name) not in done:
            is_handle = canonical(name) in handles
            who = ResolvedAccount(frozenset([canonical(name)]), ()) if is_handle else resolve(project, name)
            at = max(erasures[each] for each in digests.of_any_spelling(project, name) if each in erasures)
            times = dict.fromkeys(_remove(actor, project, who), at) | times
            done, count = done | who.names, count + 1
    # An account that is only quoted has no row to be found by.
    quoting = context.blanked(project, is_erased, lambda address: digests.of_post(project, address) in times)
    Post.objects.bulk_update(quoting, ["context"], batch_size=_POSTS_PER_UPDATE)
    if quoting:
        redact_former_posts(project, (), ())
    entries = ListEntry.objects.filter(project=project, account=None)
    for pk, digest in list(entries.values_list("pk", "digest")):
        if digest in erasures:
            entries.filter(pk=pk).delete()
    _record(project, times)
    audit.record(actor, project, "erasure.repeated", even_if_archived=True)
    return count


def _remove(actor: User, project: Project, who: ResolvedAccount) -> set[str]:
    """Return the digests of its names and posts, by which later imports recognise and skip them."""
    name_digests = {digests.of_name(project, name) for name in who.names}
    posts, followers = Post.objects.filter(account__in=who.accounts), _followers(project, who)
    copies = (posts, FormerPost.objects.filter(post__in=posts))
    addresses = {each for rows in copies for pair in rows.values_list("key", "url") for each in pair if each}
    post_digests = {digests.of_post(project, each) for each in addresses} | digests_of_reports(project, who.accounts)

    _mark_models(project, who, followers)
    mark_for_erasure(who.accounts)
    Account.objects.filter(pk__in=followers.values("account")).update(needs_scoring=True)
    followers.delete()
    Followed.objects.filter(project=project, key__in=who.names).delete()
    ListEntry.objects.filter(project=project, account=None, digest__in=name_digests).delete()
    redact_evidence(project, name_digests)
    drop_topic_samples(project, set(posts.values_list("pk", flat=True)))
    Post.objects.filter(among("pk", _replies(project, who))).update(replies_to=ERASED)
    Post.objects.bulk_update(_without_quotations(project, who), ["context"], batch_size=_POSTS_PER_UPDATE)
    exports.keep_for_erased(project, who.accounts, name_digests)
    keep_to_lift(project, who.accounts, name_digests)
    for account in who.accounts:
        erase_samples(actor, account)
        _strip_events(project, account)
    Account.objects.filter(pk__in=[account.pk for account in who.accounts]).delete()
    redact_models(project, name_digests)
    forget_mapping(project, who.names)
    forget_fetches(project, who.names)
    redact_former_posts(project, who.names, addresses)
    return name_digests | post_digests


def _record(project: Project, times: Mapping[str, datetime]) -> None:
    erase_parents(project, times)
    Erasure.objects.bulk_create(
        [Erasure(project=project, digest=digest, at=at, left_traces=True) for digest, at in times.items()],
        batch_size=_ROWS_PER_QUERY,
        update_conflicts=True,
        unique_fields=["project", "digest"],
        update_fields=["at", "left_traces"],
    )
    # The file of a failed import may hold its posts.
    transaction.on_commit(lambda: discard_uploads(project=project, before=timezone.now()), robust=True)
    transaction.on_commit(lambda: erasure_log.append(project, times), robust=True)
    transaction.on_commit(scrubbing.finish, robust=True)


def _followers(project: Project, who: ResolvedAccount) -> QuerySet[Follow]:
    follows = Follow.objects.filter(account__project=project)
    addresses = follows.filter(target__contains="/").values_list("target", flat=True).distinct()
    spellings = {each for each in addresses if canonical(each) in who.names}
    return follows.filter(target__in={*who.names, *spellings, *(account.key for account in who.accounts)})


def _replies(project: Project, who: ResolvedAccount) -> list[int]:
    """Other accounts' posts that name one of its posts, or whose link names it: that post may not be held."""
    own = {each for pair in Post.objects.filter(account__in=who.accounts).values_list("key", "url") for each in pair}
    others = Post.objects.filter(project=project).exclude(account__in=who.accounts).exclude(replies_to="")
    hints = [name.partition("@")[0] for name in who.names]  # far cheaper than parsing every address
    return [
        pk
        for pk, parent in others.values_list("pk", "replies_to").iterator(5000)
        if parent in own
        or (
            ("%" in parent or any(hint in parent.lower() for hint in hints))
            and canonical(in_address(parent)) in who.names
        )
    ]


def _without_quotations(project: Project, who: ResolvedAccount) -> list[Post]:
    """Other accounts' posts that quote it, with the quotation blanked and not yet saved."""
    own = {each for pair in Post.objects.filter(account__in=who.accounts).values_list("key", "url") for each in pair}
    ids = {account.pk for account in who.accounts}
    posts = context.blanked(project, lambda name: canonical(name) in who.names, own.__contains__)
    return [post for post in posts if post.account_id not in ids]


def _mark_models(project: Project, who: ResolvedAccount, followers: QuerySet[Follow]) -> None:
    """Mark models that may have learned from it. Uses the split, since the lists would reveal their members."""
    trained = any(account.split == Account.Split.TRAIN for account in who.accounts)
    if trained:
        TopicModel.objects.filter(project=project).update(saw_erased=True)
    # Being followed by a training account can have made its name a feature.
    if trained or followers.filter(account__split=Account.Split.TRAIN).exists():
        AccountModel.objects.filter(project=project).update(saw_erased=True)


def _strip_events(project: Project, account: Account) -> None:
    """Drop all but the ids from the data of its events. Who did what, and when, stays."""
    cases = set(Case.objects.filter(account=account).values_list("pk", flat=True))
    events = Event.objects.filter(project=project, data__has_any_keys=["account", "case"])
    for pk, data in list(events.values_list("pk", "data")):
        if data.get("account") in (account.pk, account.key) or data.get("case") in cases:
            Event.objects.filter(pk=pk).update(data={key: each for key, each in data.items() if type(each) is int})
