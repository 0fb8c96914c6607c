"""What moderators have said of single posts, and where two of them agree."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef, Q

from apps.core.db.expressions import among
from apps.people.models import User
from apps.projects.models import Project
from apps.review.marks.rules import about_rhetoric
from apps.review.models import Case, Decision, FormerPost, Mark, Post, Recusal
from apps.review.models.cases import BREACHES
from apps.review.models.marks import IN_DEFENCE, text_digest
from apps.review.models.measures import Discussion

# While a case is at one of these stages, what was said in it is known to its author alone.
BLIND_STAGES = (Case.Stage.FIRST, Case.Stage.SECOND)
# Second opinions are asked only on the accounts of this many latest decisions, so the queue does not slow with age.
DECISIONS_ASKED_ABOUT = 300


@dataclass(frozen=True)
class Lesson:
    """A post on which two people agree. Its text is for models only."""

    post_id: int
    account_id: int
    case_id: int
    text: str
    kind: str  # a `Mark.Kind`, never OTHER

    @property
    def is_breach(self) -> bool:
        return self.kind == Mark.Kind.BREACH

    @property
    def digest(self) -> str:
        return text_digest(self.text)


@dataclass(frozen=True)
class _Opinion:
    """A mark or a tick."""

    author_id: int
    kind: str
    case_id: int | None
    at: datetime
    is_discussed: bool = False  # given after the case's two reviewers had seen each other's view


@dataclass(frozen=True)
class _Judged:
    post: Post
    opinions: list[_Opinion]  # oldest first; at least one was given in a case

    @property
    def case_id(self) -> int:
        return next(each.case_id for each in self.opinions if each.case_id)

    @property
    def can_teach(self) -> bool:
        """Whether all say the same of it, and that is something to learn."""
        kinds = {each.kind for each in self.opinions}
        return len(kinds) == 1 and Mark.Kind.OTHER not in kinds

    @property
    def is_seconded(self) -> bool:
        """A later case shows what was said in an earlier one, so agreeing there is not independent."""
        first, *later = self.opinions
        blind = (each for each in later if each.case_id in (self.case_id, None) and not each.is_discussed)
        return any(each.author_id != first.author_id for each in blind)


def lessons(project: Project) -> list[Lesson]:
    """The posts that two people marked or ticked alike, each blind to the other, and nobody otherwise."""
    return [
        Lesson(each.post.pk, each.post.account_id, each.case_id, each.post.text, each.opinions[0].kind)
        for each in _judged(project)
        if each.is_seconded and each.can_teach
    ]


def awaiting(user: User, project: Project) -> list[Post]:
    """The posts that wait for this person's second opinion, in an order that says nothing of their cases."""
    latest = Decision.objects.filter(case__project=project).order_by("-pk")[:DECISIONS_ASKED_ABOUT]
    unread = _unread_by(user, project, set(latest.values_list("case__account", flat=True)))
    lone = [each.post for each in unread if each.can_teach and not each.is_seconded]
    return sorted(lone, key=lambda post: text_digest(post.text))


def may_second(user: User, project: Project, post: Post) -> bool:
    """Also where someone else has been quicker: a third opinion counts like any other."""
    return any(each.post == post for each in _unread_by(user, project, [post.account_id]))


def _unread_by(user: User, project: Project, accounts: Collection[int]) -> list[_Judged]:
    """Those of which this person has said nothing, and has not been shown what others said."""
    if not (judged := _judged(project, accounts)):
        return []
    recusals = Recusal.objects.filter(among("post", [each.post.pk for each in judged]), moderator=user)
    recused = set(recusals.values_list("post", flat=True))
    return [
        each
        for each in judged
        if each.post.pk not in recused and all(opinion.author_id != user.pk for opinion in each.opinions)
    ]


def in_defence(account_id: int) -> list[Mark]:
    """The marks on an account's posts as those read today, oldest first. Some may not be `is_open` yet."""
    marks = Mark.objects.filter(post__account=account_id, kind__in=IN_DEFENCE).select_related("post", "author", "case")
    return [mark for mark in marks.order_by("at") if mark.digest == text_digest(mark.post.text)]


def is_open(mark: Mark) -> bool:
    """Whether moderators other than its author may see it."""
    return mark.case is None or mark.case.stage not in BLIND_STAGES


def marked_by(user: User, posts: Collection[int]) -> list[Mark]:
    """Their marks in defence of these posts, as the posts read today."""
    marks = Mark.objects.filter(among("post", posts), author=user, kind__in=IN_DEFENCE).select_related("post")
    return [mark for mark in marks if mark.digest == text_digest(mark.post.text)]


def _judged(project: Project, accounts: Collection[int] | None = None) -> list[_Judged]:
    """The posts of these accounts, or of all."""
    discussed = Exists(Discussion.objects.filter(case=OuterRef("case"), second__at__lt=OuterRef("at")))
    given = Mark.objects.filter(post__project=project).exclude(case__stage__in=BLIND_STAGES)
    if accounts is not None:
        given = given.filter(among("post__account", accounts))
    marks = list(given.annotate(is_discussed=discussed))
    ticks = list(_ticks(project, accounts))
    if not (ids := {*(mark.post_id for mark in marks), *(post for post, _ in ticks)}):
        return []
    readable = Post.objects.filter(among("pk", ids), project=project, set_aside=False).exclude(text="")
    posts = {post.pk: post for post in readable.only("account", "text").order_by("pk")}
    former = defaultdict[int, list[tuple[datetime, str]]](list)
    for copy in FormerPost.objects.filter(among("post", ids)).only("post", "replaced_at", "text").order_by("pk"):
        former[copy.post_id].append((copy.replaced_at, copy.text))

    opinions = defaultdict[int, list[_Opinion]](list)
    for mark in marks:
        if mark.post_id in posts and mark.digest == text_digest(posts[mark.post_id].text):
            opinions[mark.post_id].append(_Opinion(mark.author_id, mark.kind, mark.case_id, mark.at, mark.is_discussed))
    for pk, tick in ticks:
        if post := posts.get(pk):
            as_ticked = next((text for replaced_at, text in former[pk] if replaced_at > tick.at), post.text)
            if as_ticked == post.text:
                opinions[pk].append(tick)
    return [
        _Judged(post, sorted(opinions[pk], key=lambda each: each.at))
        for pk, post in posts.items()
        if any(each.case_id for each in opinions[pk])
    ]


def _ticks(project: Project, accounts: Collection[int] | None) -> Iterator[tuple[int, _Opinion]]:
    """A reversal voids a case's ticks. A later review that found no breach disagrees with each of them.

    A tick under a rule that is not about the rhetoric counts as "none of these".
    """
    reversal = Decision.objects.filter(case=OuterRef("case"), status=Decision.Status.REVERSED)
    discussed = Discussion.objects.filter(case=OuterRef("case"), second__lt=OuterRef("pk"))
    reviews = (
        Decision.objects.filter(~Exists(reversal), case__project=project, stage__in=BLIND_STAGES)
        .exclude(case__stage__in=BLIND_STAGES)
        .filter(Q(outcome__in=BREACHES) | Q(stage=Case.Stage.SECOND))
        .annotate(is_discussed=Exists(discussed))
    )
    if accounts is not None:
        reviews = reviews.filter(among("case__account", accounts))
    ticked, teaching = defaultdict[int, list[int]](list), about_rhetoric(project)
    rows = reviews.order_by("pk").values_list("posts", "outcome", "rule", "is_discussed", "author", "case", "at")
    for posts, outcome, rule, is_discussed, author, case, at in rows:
        if outcome not in BREACHES:
            yield from ((post, _Opinion(author, Mark.Kind.OTHER, case, at)) for post in ticked[case])
        else:
            ticked[case] += posts
            kind = Mark.Kind.BREACH if rule in teaching else Mark.Kind.OTHER
            yield from ((post, _Opinion(author, kind, case, at, is_discussed)) for post in posts)
