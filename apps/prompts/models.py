from functools import cached_property
from typing import Any

from django.db import models
from django.utils import timezone

from apps.corpus.models import Item
from apps.jobs.models import Job
from apps.projects.models import Project
from apps.prompts.prompt import Prompt, digest_of
from apps.questions.models import Question
from apps.taggers.models import Version


class OptIn(models.Model):
    """A project's texts may go to this one address."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    address = models.CharField(max_length=64)  # `Endpoint.digest`, since a URL can hold a secret
    at = models.DateTimeField(default=timezone.now)


class Setup(models.Model):
    """A prompt, and the model that it is put to."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    prompt = models.JSONField()  # `Prompt.as_json`
    basis = models.CharField(max_length=64)  # `drafts.basis_of` its question, when the prompt was made or last reset
    base = models.CharField(max_length=500, blank=True)
    address = models.CharField(max_length=64, blank=True)  # `Endpoint.digest`; empty for a local model
    host = models.CharField(max_length=300, blank=True)  # of that address
    max_tokens = models.PositiveIntegerField(null=True)  # of a reply; null: what the question needs

    class Meta:
        abstract = True

    @cached_property
    def parsed(self) -> Prompt:
        return Prompt.from_json(self.prompt)

    @property
    def stamp(self) -> str:
        """The same for two that make the same requests of the same model."""
        return digest_of([self.parsed.digest, self.base, self.address, self.max_tokens])

    def as_fields(self) -> dict[str, Any]:
        return {field.attname: getattr(self, field.attname) for field in Setup._meta.fields}


class Draft(Setup):
    """What a question's next trial or run will use. Until there is one, the prompt is made from the guidelines."""

    question = models.OneToOneField(Question, models.CASCADE, related_name="+")


class FrozenPrompt(Setup):
    version = models.OneToOneField(Version, models.CASCADE, related_name="+")


class Trial(Setup):
    """A prompt tried on a few items. Its answers are read from the stored replies, and never become predictions."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    items = models.JSONField()  # their ids
    is_compared = models.BooleanField(default=False)  # the model has replied on an item that people had read


class Reply(models.Model):
    """What a model sent back, kept so that no request is paid for twice. Until it arrives, the row is a claim."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)  # of the address, the model and the request
    question = models.ForeignKey(Question, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")  # the first that it was asked about
    job = models.ForeignKey(Job, models.CASCADE, related_name="+")  # that asked
    attempt = models.PositiveIntegerField()  # the job's
    awaited_at = models.DateTimeField(null=True)  # when the job last said that it waits for it; null once it is here
    text = models.TextField(blank=True)
    score = models.FloatField(null=True)
    probabilities = models.JSONField(null=True)
    is_cut_short = models.BooleanField(default=False)
    refusal = models.CharField(max_length=200, blank=True)  # in our words, why the model took no such request

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_reply_per_request")]
        indexes = [models.Index(fields=["job"], name="awaited_replies", condition=models.Q(awaited_at__isnull=False))]


class Usage(models.Model):
    """What a job has spent over all its tries. Not a sum over replies, which can be erased."""

    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    calls = models.PositiveIntegerField(default=0)
    unreported = models.PositiveIntegerField(
        default=0
    )  # calls whose tokens the server did not give: ours are estimates
    tokens_in = models.PositiveBigIntegerField(default=0)
    tokens_out = models.PositiveBigIntegerField(default=0)
    # The most that the calls under way can cost. Where a crash lost their replies, it stays and counts towards the cap.
    reserved = models.PositiveBigIntegerField(default=0)

    @property
    def tokens(self) -> int:
        return self.tokens_in + self.tokens_out
