"""How a case's posts read before an import mended them, for whoever must judge what was decided on that."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from apps.core.wording import joined
from apps.review.cases.words import Words
from apps.review.data.posts.copies import PARTS, changed_parts
from apps.review.models import Appeal, Case, Decision, FormerPost, Post


@dataclass(frozen=True)
class EarlierCopy:
    post: FormerPost
    parts: list[str]  # that the import changed
    was_proposed: bool  # the model read this copy
    was_decided: bool

    @property
    def words(self) -> Words:
        return Words.of(self.post)

    @property
    def changes(self) -> str:
        return joined(PARTS[part] for part in self.parts)

    @property
    def reads_differently(self) -> bool:
        return not {"text", "warning"}.isdisjoint(self.parts)


def earlier_copies(case: Case, posts: Collection[Post]) -> dict[int, list[EarlierCopy]]:
    """By post, the latest first. Only those that were replaced since the case was opened."""
    formers = FormerPost.objects.filter(post__in=[post.pk for post in posts], replaced_at__gte=case.opened_at)
    by_post = defaultdict[int, list[FormerPost]](list)
    for former in formers.order_by("pk"):
        by_post[former.post_id].append(former)
    if not by_post:
        return {}
    heard = Appeal.objects.filter(decision__case=case).exclude(heard_at=None).values_list("heard_at", flat=True)
    decided = [*Decision.objects.filter(case=case).values_list("at", flat=True), *heard]
    copies = defaultdict[int, list[EarlierCopy]](list)
    for post in posts:
        history, since = by_post[post.pk], max(case.opened_at, post.imported_at)
        for former, successor in zip(history, [*history[1:], post], strict=False):
            copy = EarlierCopy(
                former,
                changed_parts(former, successor),
                was_proposed=bool(case.proposal_id) and since == case.opened_at,
                was_decided=any(since <= at < former.replaced_at for at in filter(None, decided)),
            )
            copies[post.pk].insert(0, copy)
            since = former.replaced_at
    return copies
