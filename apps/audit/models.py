from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone


class Event(models.Model):
    """The audit log."""

    project = models.ForeignKey("projects.Project", models.CASCADE, null=True, related_name="+")
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    action = models.CharField(max_length=40)
    item_id = models.BigIntegerField(null=True)  # no foreign key: an event outlives its item
    data = models.JSONField(default=dict)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "projects_event"
        indexes = [
            models.Index(fields=["item_id"], name="event_by_item", condition=Q(item_id__isnull=False)),
            models.Index(fields=["actor", "at"], name="event_by_actor"),
            models.Index(fields=["project", "at", "id"], name="event_by_time"),
            models.Index(fields=["project", "action", "at", "id"], name="event_by_action"),
        ]
