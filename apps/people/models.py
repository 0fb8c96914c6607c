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


class Token(models.Model):
    """An API token. It acts as its owner, with whatever roles they hold at the time."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.CharField(max_length=120)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    used_on = models.DateField(null=True)  # a date, so that only the day's first request writes

    class Meta:
        db_table = "api_token"

    def __str__(self) -> str:
        return self.name
