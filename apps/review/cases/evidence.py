"""The evidence stored with a case's proposal, arranged for reading."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import F, QuerySet
from django.utils.text import capfirst

from apps.review.cases.former_posts import EarlierCopy, earlier_copies
from apps.review.cases.words import Weights, Words
from apps.review.data.accounts import with_handles
from apps.review.marks import queries as marks
from apps.review.models import Case, Post
from apps.review.models.marks import IN_DEFENCE, text_digest
from apps.review.reports.showing import CaseReports

_LATEST_SHOWN = 6
_REASONS_SHOWN = 3
# In log-odds. At 1, a feature alone nearly triples the odds.
_STRENGTHS = ((1.0, "strong"), (0.3, "moderate"), (0.0, "slight"))


@dataclass(frozen=True)
class ShownPost:
    post: Post
    category: str | None = None
    is_cited: bool = False  # by the decision that is on the page
    earlier: Sequence[EarlierCopy] = ()
    citation: Mapping[str, Any] = field(default_factory=dict)  # its entry in the proposal's evidence

    @property
    def words(self) -> Words:
        return Words.of(self.post, self.weights)

    @property
    def weights(self) -> Weights:
        """None once the text differs from the one that was scored: the offsets would point at other words."""
        return self.citation.get("words", ()) if self.citation.get("digest") == text_digest(self.post.text) else ()

    @property
    def link(self) -> str:
        return _web_address(self.post.url)


def _web_address(text: str) -> str:
    return text if text.lower().startswith(("https://", "http://")) else ""


@dataclass(frozen=True)
class Reason:
    kind: str
    words: str
    weight: float
    bar: int  # its size relative to the case's largest weight, from 0 to 100
    account: str | None = None
    feature: str = ""

    @property
    def sentence(self) -> str:
        named = not self.account or self.account in self.words
        return capfirst(self.words if named else f"{self.words} {self.account}")

    @property
    def strength(self) -> str:
        return next(word for least, word in _STRENGTHS if abs(self.weight) >= least)


class Evidence:
    def __init__(self, case: Case, cited: list[int]) -> None:
        """`cited` are the posts that a decision names, which are shown even where the proposal does not have them."""
        self.stored: dict[str, Any] = case.proposal.evidence if case.proposal else {}
        self._posts = Post.objects.filter(account=case.account_id).order_by(
            F("created_at").desc(nulls_last=True), "-pk"
        )
        supporting = {each["post"]: each.get("category") for each in self.stored.get("posts", [])}
        contrary = {each["post"]: each.get("category") for each in self.stored.get("contrary", [])}
        self.reports = CaseReports(case)
        if not (case.proposal or self.reports.pinned or self.reports.private_links):
            supporting = dict.fromkeys(self._posts.values_list("pk", flat=True)[:_LATEST_SHOWN])
        supporting = {post: contrary.get(post) for post in self.reports.pinned} | supporting
        supporting = dict.fromkeys(post for post in cited if post not in contrary) | supporting
        marked = [mark for mark in marks.in_defence(case.account_id) if marks.is_open(mark)]
        self._ids = {*supporting, *contrary, *(mark.post_id for mark in marked)}
        citations = {each["post"]: each for side in ("contrary", "posts") for each in self.stored.get(side, [])}
        posts = self._posts.in_bulk(self._ids)
        earlier = earlier_copies(case, posts.values())

        def shown(categories: dict[int, str | None]) -> list[ShownPost]:
            held = ((pk, category) for pk, category in categories.items() if pk in posts)
            return [
                ShownPost(posts[pk], category, pk in cited, earlier.get(pk, ()), citations.get(pk, {}))
                for pk, category in held
            ]

        self.posts = shown(supporting)
        self.contrary = shown({pk: category for pk, category in contrary.items() if pk not in supporting})
        self.marked = shown({mark.post_id: None for mark in marked if mark.post_id not in supporting | contrary})
        by_kind = {kind.label: {mark.post_id for mark in marked if mark.kind == kind} for kind in IN_DEFENCE}
        self.mark_counts = [(label, len(ids)) for label, ids in by_kind.items() if ids]
        self.has_weights = any(each.weights for each in self.posts)
        self.expired = len(self._ids) - len(posts)
        self.reasons = _reasons(with_handles(case.project_id, self.stored.get("contributions", [])))
        self.text_for, self.text_against = self._strongest("text", 1), self._strongest("text", -1)
        self.follows_for, self.follows_against = self._strongest("follows", 1), self._strongest("follows", -1)

    @property
    def rest(self) -> QuerySet[Post]:
        """The account's posts that are not shown as evidence."""
        return self._posts.exclude(pk__in=self._ids)

    @property
    def total(self) -> float:
        return self.stored["baseline"] + sum(reason.weight for reason in self.reasons)

    def _strongest(self, kind: str, sign: int) -> list[Reason]:
        return [each for each in self.reasons if each.kind == kind and each.weight * sign > 0][:_REASONS_SHOWN]


def _reasons(contributions: list[dict[str, Any]]) -> list[Reason]:
    largest = max((abs(each["weight"]) for each in contributions), default=0) or 1
    return [
        Reason(**each, bar=round(100 * abs(each["weight"]) / largest))
        for each in sorted(contributions, key=lambda each: -abs(each["weight"]))
    ]
