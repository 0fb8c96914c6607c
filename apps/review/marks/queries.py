"""What moderators have said of single posts, and where two of them agree."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef

from apps.core.db.expressions import among
from apps.people.models import User
from apps.projects.models import Project
from apps.review.models import Case, Decision, FormerPost, Mark, Post, Recusal
from apps.review.models.cases import BREACHES
from apps.review.models.marks import IN_DEFENCE, text_digest

# While a case is at one of these stages, what was said in it is known to its author alone.
BLIND_STAGES = (Case.Stage.FIRST, Case.Stage.SECOND)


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


@dataclass(frozen=True)
class _Judged:
    post: Post
    opinions: list[_Opinion]  # oldest first; at least one was given in a case

    @property
    def case_id(self) -> int:
        return next(each.case_id for each in self.opinions if each.case_id)

    @property
    def is_disputed(self) -> bool:
        return len({each.kind for each in self.opinions}) > 1

    @property
    def is_seconded(self) -> bool:
        """A later case shows what was said in an earlier one, so agreeing there is not independent."""
        return len({each.author_id for each in self.opinions if each.case_id in (self.case_id, None)}) > 1


def lessons(project: Project) -> list[Lesson]:
    """The posts that two people marked or ticked alike, each blind to the other, and nobody otherwise."""
    return [
        Lesson(each.post.pk, each.post.account_id, each.case_id, each.post.text, each.opinions[0].kind)
        for each in _judged(project)
        if each.is_seconded and not each.is_disputed
    ]


def awaiting(user: User, project: Project) -> list[Post]:
    """The posts on which this person can give a second opinion, in an order that says nothing of their cases."""
    lone = [
        each.post
        for each in _judged(project)
        if not (each.is_seconded or each.is_disputed or any(one.author_id == user.pk for one in each.opinions))
    ]
    if not lone:
        return []
    recused = set(Recusal.objects.filter(moderator=user).values_list("post", flat=True))
    return sorted((post for post in lone if post.pk not in recused), key=lambda post: text_digest(post.text))


def marked_by(user: User, posts: Collection[int]) -> list[Mark]:
    """Their marks in defence of these posts, as the posts read today."""
    marks = Mark.objects.filter(among("post", posts), author=user, kind__in=IN_DEFENCE).select_related("post")
    return [mark for mark in marks if mark.digest == text_digest(mark.post.text)]


def _judged(project: Project) -> list[_Judged]:
    marks = list(Mark.objects.filter(post__project=project).exclude(case__stage__in=BLIND_STAGES))
    ticks = list(_ticks(project))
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
            opinions[mark.post_id].append(_Opinion(mark.author_id, mark.kind, mark.case_id, mark.at))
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


def _ticks(project: Project) -> Iterator[tuple[int, _Opinion]]:
    """Those of cases that ended in a breach. A second review or an appeal that found none has overruled the rest."""
    in_case = Decision.objects.filter(case=OuterRef("case"))
    overruled = Exists(in_case.filter(pk__gt=OuterRef("pk")).exclude(outcome__in=BREACHES))
    reviews = Decision.objects.filter(~overruled, case__project=project, outcome__in=BREACHES, stage__in=BLIND_STAGES)
    rows = reviews.exclude(case__stage__in=BLIND_STAGES).values_list("posts", "author", "case", "at")
    for posts, author, case, at in rows:
        for post in posts:
            yield post, _Opinion(author, Mark.Kind.BREACH, case, at)
