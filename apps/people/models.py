from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models import Q
from django.utils import timezone


class User(AbstractUser):
    class Kind(models.TextChoices):
        PERSON = "person"
        PLACEHOLDER = "placeholder"  # named in an imported file
        SYSTEM = "system"  # the command line
        REMOVED = "removed"  # only their work is left, under a pseudonym

    kind = models.CharField(max_length=20, choices=Kind, default=Kind.PERSON)
    is_email_confirmed = models.BooleanField(default=False)  # only then can a reset link be mailed there
    daily_limit = models.PositiveIntegerField(default=100)  # of harmful items and cases
    break_minutes = models.PositiveIntegerField(default=20)

    class Meta:
        db_table = "projects_user"
        constraints = [
            models.CheckConstraint(name="only_people_sign_in", condition=Q(kind="person") | Q(is_active=False)),
        ]


class ResetLink(models.Model):
    """Lets whoever holds it choose a person's password, once."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    made_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    token_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    class Meta:
        db_table = "projects_resetlink"

    def __str__(self) -> str:
        return f"reset link for {self.user_id}"


class Identity(models.Model):
    """Who a person is at an OpenID Connect provider."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)

    class Meta:
        db_table = "projects_identity"
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_login_per_identity"),
            models.UniqueConstraint(fields=["user", "issuer"], name="one_identity_per_login_and_issuer"),
        ]

    def __str__(self) -> str:
        return f"{self.user_id} at {self.issuer}"


class Attempt(models.Model):
    """A recent wrong password, or request for a reset by mail. Both fields are keyed hashes."""

    name = models.CharField(max_length=64)
    source = models.CharField(max_length=64)  # an address, or a browser that has signed in before
    at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        db_table = "projects_attempt"
        indexes = [
            models.Index(fields=["name", "at"], name="attempt_by_name"),
            models.Index(fields=["source", "at"], name="attempt_by_source"),
        ]

    def __str__(self) -> str:
        return f"attempt at {self.at}"


class Token(models.Model):
    """Acts as its owner, with whatever roles they hold at the time."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.CharField(max_length=120)
    digest = models.CharField(max_length=64, unique=True)  # the secret is long and random, so a fast hash is enough
    created_at = models.DateTimeField(default=timezone.now)
    used_on = models.DateField(null=True)  # a day and not a time, so that reading costs no write

    class Meta:
        db_table = "api_token"

    def __str__(self) -> str:
        return self.name
