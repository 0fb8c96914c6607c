from django.db import models
from django.utils import timezone

from apps.projects.models import Project
from apps.review.models.accounts import Account, Post
from apps.review.models.cases import Case


class Connection(models.Model):
    """An administrator's consent that a project reads one server, and how the last pull went. Never its token."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    address = models.TextField()
    is_on = models.BooleanField(default=True)
    every_minutes = models.PositiveIntegerField(default=0)  # 0: only when someone asks
    cursor = models.TextField(blank=True)
    started_at = models.DateTimeField(null=True)  # of the last pull, however it went
    pulled_at = models.DateTimeField(null=True)  # the end of the last one that got through
    failure = models.TextField(blank=True)  # of the last one


class Report(models.Model):
    """A report from the operator's server. Who made it is never stored."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    account = models.ForeignKey(Account, models.CASCADE, related_name="+")
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    host = models.CharField(max_length=300)
    key = models.CharField(max_length=300)  # the server's id for it
    url = models.TextField(blank=True)  # of its page there
    comment = models.TextField(blank=True)  # may name the reporter: covered, and never exported or passed on
    category = models.CharField(max_length=100, blank=True)
    rules = models.JSONField(default=list)  # in the server's words
    posts = models.JSONField(default=list)  # ids of the pinned posts
    private_posts = models.JSONField(default=list)  # links, to those whose words are not held
    reported_at = models.DateTimeField(default=timezone.now)
    received_at = models.DateTimeField(default=timezone.now)
    is_resolved = models.BooleanField(default=False)  # on the server
    is_waiting = models.BooleanField(default=False)  # it joined a standing decision, and nobody has answered it
    is_dismissed = models.BooleanField(default=False)  # that was the answer
    is_expired = models.BooleanField(default=False)  # the row stays, so that no pull brings it back

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "host", "key"], name="each_report_once")]


class Opening(models.Model):
    """Why a moderator opened a case by hand."""

    case = models.OneToOneField(Case, models.CASCADE, primary_key=True, related_name="+")
    reason = models.TextField()


class AccountOnServer(models.Model):
    """The id by which one server knows an account."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="+")
    host = models.CharField(max_length=300)
    key = models.CharField(max_length=300)


class PostOnServer(models.Model):
    """The id by which one server knows a post."""

    post = models.OneToOneField(Post, models.CASCADE, primary_key=True, related_name="+")
    host = models.CharField(max_length=300)
    key = models.CharField(max_length=500)
