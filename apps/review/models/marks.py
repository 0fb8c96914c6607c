import hashlib

from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.people.models import User
from apps.review.models.accounts import Post
from apps.review.models.cases import Case
from apps.review.models.pipeline import AccountModel
from apps.taggers.models import Version


def text_digest(text: str) -> str:
    """Ties a mark or a model's reason to the words that it was about, which an import may mend."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


class Mark(models.Model):
    """What one moderator says that a post is. In a case, a tick is part of the decision and has no row here."""

    class Kind(models.TextChoices):
        COUNTER_SPEECH = "counter-speech", "Counter-speech"
        QUOTATION = "quotation", "Quotation"
        IN_GROUP = "in-group", "In-group talk"
        BREACH = "breach", "Breaks a rule"
        OTHER = "other", "None of these"

    post = models.ForeignKey(Post, models.CASCADE, related_name="+", db_index=False)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    case = models.ForeignKey(Case, models.CASCADE, null=True, related_name="+")  # null: a second opinion
    kind = models.CharField(max_length=20, choices=Kind)
    digest = models.CharField(max_length=64)  # of the text that its author read
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["post", "author"], name="one_mark_per_post_and_person"),
            models.CheckConstraint(
                name="a_mark_in_a_case_is_no_tick", condition=Q(case__isnull=True) | ~Q(kind__in=["breach", "other"])
            ),
        ]


IN_DEFENCE = (Mark.Kind.COUNTER_SPEECH, Mark.Kind.QUOTATION, Mark.Kind.IN_GROUP)


class Recusal(models.Model):
    """A post on which this moderator gives no second opinion: they passed, or a page showed them the first."""

    post = models.ForeignKey(Post, models.CASCADE, related_name="+", db_index=False)
    moderator = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["post", "moderator"], name="each_recusal_once")]


class LessonResult(models.Model):
    """Whether one model learned from an agreed post, and whether it flags it.

    It hangs on the case and so outlives the post's expiry: erasure must still find the models that learned from it.
    """

    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64)  # of the post's text
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+", db_index=False)
    account_model = models.ForeignKey(AccountModel, models.CASCADE, null=True, related_name="+", db_index=False)
    was_learned = models.BooleanField(default=False)
    is_flagged = models.BooleanField(null=True)  # null until the model has been checked on it

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["version", "case", "digest"], name="one_result_per_version"),
            models.UniqueConstraint(fields=["account_model", "case", "digest"], name="one_result_per_account_model"),
            models.CheckConstraint(
                name="a_result_is_of_one_model",
                condition=Q(version__isnull=True, account_model__isnull=False)
                | Q(version__isnull=False, account_model__isnull=True),
            ),
        ]
