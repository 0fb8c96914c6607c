from django.db import models
from django.utils import timezone

from apps.formats.doubts import Choice
from apps.people.models import User
from apps.projects.models import Project


class Queue(models.TextChoices):
    """Each has a worker of its own, so that an import or a preview never waits behind a training run."""

    FILES = "files"
    MODELS = "models"
    PREVIEWS = "previews"  # short jobs that someone is watching for; no list shows them
    PROMPTS = "prompts"  # calls to a language model, in jobs that take turns


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued", "Waiting"
        RUNNING = "running", "Running"
        DONE = "done", "Done"
        FAILED = "failed", "Failed"
        CANCELLED = "cancelled", "Cancelled"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=40)
    title = models.CharField(max_length=300)
    queue = models.CharField(max_length=20, choices=Queue)
    arguments = models.JSONField(default=dict)
    question = models.CharField(max_length=40, blank=True, default="", db_default="")  # the key of the one it is about
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)  # counts its runs; a run with an older number must stop
    crashes = models.PositiveIntegerField(default=0)
    is_foreground = models.BooleanField(default=False)  # run by whoever started it; a worker gets it only by a retry
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)
    message = models.TextField(blank=True)  # the current step, then the outcome or the cause of failure
    leaves = models.TextField(blank=True, default="", db_default="")  # a sentence on what stays if it is stopped
    details = models.JSONField(default=list)  # lines that belong under the message
    # Other ways to retry a failed job: one, as {"title", "arguments"}, or the answers to a question, under "choices".
    remedy = models.JSONField(null=True)
    seconds_left = models.PositiveIntegerField(null=True)
    losses = models.JSONField(default=list)  # of a training, as [step, mean loss] points
    result = models.JSONField(null=True)  # for the page that waits for it
    created_at = models.DateTimeField(default=timezone.now)
    touched_at = models.DateTimeField(default=timezone.now)  # last sent to the broker, or last heartbeat

    def __str__(self) -> str:
        return self.title

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def asks(self) -> bool:
        """Its message is a question, which one of its choices answers."""
        return "choices" in (self.remedy or {})

    @property
    def choices(self) -> dict[str, Choice]:
        """By an id that holds the attempt, so that a press on a stale page cannot answer a later question."""
        ways = self.remedy.get("choices", [self.remedy]) if self.remedy else []
        return {f"{self.attempt}.{at}": Choice(way["title"], way["arguments"]) for at, way in enumerate(ways, 1)}


ACTIVE = (Job.State.QUEUED, Job.State.RUNNING)
REFIT_JOB = "refit"  # starts by itself, again and again


class Chunk(models.Model):
    """A range of rows in a job that workers share. It is deleted when the job ends."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="+")
    attempt = models.PositiveIntegerField()  # the job's, when it was cut
    name = models.CharField(max_length=40)  # of the work, by which a helper finds what to do
    arguments = models.JSONField(default=dict)
    first = models.BigIntegerField()  # ids, both included
    last = models.BigIntegerField()
    size = models.PositiveIntegerField()
    holder = models.UUIDField(null=True)  # a token, new for each claim
    touched_at = models.DateTimeField(null=True)
    saved = models.PositiveIntegerField(default=0)  # how many rows its work has changed
    is_done = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "attempt", "first"], name="rows_are_cut_once")]


class Worker(models.Model):
    name = models.CharField(max_length=200)
    queue = models.CharField(max_length=20, choices=Queue)
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "queue"], name="one_row_per_worker_and_queue")]

    def __str__(self) -> str:
        return self.name
