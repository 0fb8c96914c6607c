"""What helps a moderator to read a post. It is kept apart from `Post`, the only table that models and samples read."""

from django.db import models
from django.utils import timezone

from apps.review.models.accounts import Post
from apps.review.models.cases import Case


class PostContext(models.Model):
    """What the operator's server said of a post, for one case.

    `parents`, the earliest first: {"text", "is_own", "digests"}, where only the digests, of the author's names and of
        the post, say whose it is; or {"missing": why} for one that is not held.
    `edits`, the earliest first: {"text", "at"} for each version, the present one too; empty if it was never edited.
    """

    case = models.ForeignKey(Case, models.CASCADE, related_name="+", db_index=False)
    post = models.ForeignKey(Post, models.CASCADE, related_name="+")
    parents = models.JSONField(default=list)
    edits = models.JSONField(default=list)
    fetched_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "post"], name="one_context_per_case_and_post")]


class AccountProfile(models.Model):
    """It hangs from the case that it was fetched for or the post that it was imported with, and goes when that does."""

    case = models.OneToOneField(Case, models.CASCADE, null=True, related_name="+")
    post = models.OneToOneField(Post, models.CASCADE, null=True, related_name="+")
    name = models.TextField(blank=True)
    bio = models.TextField(blank=True)
    seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="a_profile_hangs_from_a_case_or_a_post",
                condition=models.Q(case=None, post__isnull=False) | models.Q(case__isnull=False, post=None),
            )
        ]
