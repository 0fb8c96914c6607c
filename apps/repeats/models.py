from django.db import models
from django.utils import timezone


class Receipt(models.Model):
    """Records that a form was received, so that the same form sent again is not acted on twice."""

    # Both are keyed hashes, since a form may hold a password.
    digest = models.CharField(max_length=64, primary_key=True)  # of the form and what was in it
    form = models.CharField(max_length=64, db_index=True)  # of the sender, the address and the idempotency key
    at = models.DateTimeField(default=timezone.now, db_index=True)
    is_done = models.BooleanField(default=False)
    location = models.TextField(blank=True)  # the reply's redirect, if any
