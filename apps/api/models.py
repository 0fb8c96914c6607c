from django.db import models
from django.utils import timezone

from apps.projects.models import User


class Token(models.Model):
    """Acts as its owner, with whatever roles they hold at the time."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.CharField(max_length=120)
    digest = models.CharField(max_length=64, unique=True)  # the secret is long and random, so a fast hash is enough
    created_at = models.DateTimeField(default=timezone.now)
    used_on = models.DateField(null=True)  # a day and not a time, so that reading costs no write

    def __str__(self) -> str:
        return self.name
