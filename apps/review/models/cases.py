from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from apps.people.models import User
from apps.projects.models import Project
from apps.review.models.accounts import Account


class Rule(models.Model):
    """One of the community's rules. Its text never changes, since decisions cite it: a new wording is a new rule."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    text = models.TextField()
    is_retired = models.BooleanField(default=False)
    position = models.PositiveIntegerField(default=0)
    is_about_rhetoric = models.BooleanField(null=True)  # so that ticks under it teach. Null: its wording decides

    def __str__(self) -> str:
        return self.text


class Proposal(models.Model):
    """A model's suggestion that a person look at an account. Only erasure ever changes it.

    `evidence`:
        posts: [{"post": id, "category": a rhetoric label or null}], two or more, the strongest first
        contrary: the same, for posts that speak against it
        baseline: the regression's sum for an average account, or null where the rhetoric classifier proposed
        contributions: [{"kind": "text" | "follows", "words": str, "weight": float, "account": followed key or null}],
            which with the baseline add up to the score's log-odds; one of text may give its figures as "feature"
        text_score: the score without follows; may be missing
        cautions: [str], such as thin data or unknown follows
        other_topics: [{"words": [str], "posts": count}]
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    account = models.ForeignKey(Account, models.CASCADE, related_name="+")
    model = models.CharField(max_length=300)  # its name and version
    score = models.FloatField()
    evidence = models.JSONField()
    at = models.DateTimeField(default=timezone.now)


class Outcome(models.TextChoices):
    NO_ACTION = "no-action", "No action"
    UNSURE = "unsure"
    WATCH = "watch"
    ENGAGE = "engage"
    MUTE = "mute"
    BLOCK = "block"


EXPORTED = (Outcome.MUTE, Outcome.BLOCK)
BREACHES = (Outcome.ENGAGE, *EXPORTED)  # these name a rule and the posts that broke it
MEASURES = (Outcome.WATCH, *BREACHES)  # these lapse, and can be appealed


class Severity(models.IntegerChoices):
    """How bad the conduct was, whatever is done about it."""

    MILD = 1
    SERIOUS = 2
    SEVERE = 3


SEVERITY_MEANINGS = {
    Severity.MILD: "Careless or dismissive, and aimed at nobody",
    Severity.SERIOUS: "Demeaning, or kept up over time",
    Severity.SEVERE: "Harassing, threatening or dehumanising",
}
# Of decisions: leaves out those that waited for a second moderator in vain.
TOOK_EFFECT = Q(agreed_by__isnull=False) | (Q(needs_two=False) & ~Q(outcome=Outcome.BLOCK))


class Case(models.Model):
    class Stage(models.TextChoices):
        FIRST = "first", "First review"
        SECOND = "second", "Second review"
        APPEAL = "appeal", "Appeal"
        CLOSED = "closed", "Closed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    account = models.ForeignKey(Account, models.CASCADE, related_name="+")
    proposal = models.OneToOneField(Proposal, models.CASCADE, null=True, related_name="+")  # null: opened by hand
    opened_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.FIRST)
    claimed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    claimed_until = models.DateTimeField(null=True)
    opened_at = models.DateTimeField(default=timezone.now)
    revision = models.PositiveIntegerField(default=0)  # number of steps; a form with an older one is stale
    posts_changed_in = models.PositiveIntegerField(null=True)  # the revision at which an import last changed its posts

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["account"], condition=~Q(stage="closed"), name="one_open_case_per_account")
        ]


class Pass(models.Model):
    """A case that is not to be handed to this moderator again."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="+", db_index=False)
    moderator = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "moderator"], name="each_pass_once")]


class Decision(models.Model):
    """What a named moderator decided about an account's conduct."""

    class Status(models.TextChoices):
        PENDING = "pending", "Awaits a second review"
        STANDING = "standing"  # until `lapses_on`, if it has one
        SUPERSEDED = "superseded"  # by a second review, a softer one on appeal, or a later decision
        REVERSED = "reversed"

    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    stage = models.CharField(max_length=10, choices=Case.Stage)
    outcome = models.CharField(max_length=10, choices=Outcome)
    measure = models.ForeignKey("review.Measure", models.PROTECT, null=True, related_name="+")  # gave the outcome
    needs_two = models.BooleanField(default=False)  # copied from the measure, since a constraint sees only one row
    severity = models.PositiveSmallIntegerField(choices=Severity, null=True)  # the mildest that a reviewer gave
    own_severity = models.PositiveSmallIntegerField(choices=Severity, null=True)  # the one that its author gave
    status = models.CharField(max_length=10, choices=Status)
    rule = models.ForeignKey(Rule, models.PROTECT, null=True, related_name="+")
    posts = models.JSONField(default=list)  # ids of the posts that broke the rule
    private_posts = models.JSONField(default=list)  # links, to reported ones whose words are not held
    note = models.TextField(blank=True)
    lapses_on = models.DateField(null=True)  # the first day on which it no longer holds
    at = models.DateTimeField(default=timezone.now)
    revision = models.PositiveIntegerField(null=True)  # of the case, as its author saw it
    agreed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # the other of two moderators
    ended_at = models.DateTimeField(null=True)  # when it was superseded or reversed

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="a_breach_names_a_rule", condition=~Q(outcome__in=BREACHES) | Q(rule__isnull=False)
            ),
            models.CheckConstraint(
                name="a_measure_lapses", condition=~Q(outcome__in=MEASURES) | Q(lapses_on__isnull=False)
            ),
            models.CheckConstraint(
                name="a_block_needs_two_moderators",
                condition=~Q(outcome="block", status="standing") | Q(agreed_by__isnull=False),
            ),
            models.CheckConstraint(
                name="a_heavy_measure_needs_two_moderators",
                condition=~Q(needs_two=True, status="standing") | Q(agreed_by__isnull=False),
            ),
            models.CheckConstraint(name="nobody_seconds_themselves", condition=~Q(agreed_by=F("author"))),
            models.UniqueConstraint(fields=["case", "revision"], name="one_decision_per_step"),
            # One of each, because the second reviewer's decision stands while a third moderator's view waits.
            models.UniqueConstraint(
                fields=["case", "status"],
                condition=Q(status__in=["pending", "standing"]),
                name="one_pending_and_one_standing_per_case",
            ),
        ]

    @property
    def name(self) -> str:
        """What was decided, in the community's own word if it has one."""
        return self.measure.name if self.measure else self.get_outcome_display()

    @property
    def post_count(self) -> int:
        return len(self.posts) + len(self.private_posts)

    @property
    def is_reversal(self) -> bool:
        return self.stage == Case.Stage.APPEAL and self.outcome == Outcome.NO_ACTION

    @property
    def has_lapsed(self) -> bool:
        return self.lapses_on is not None and self.lapses_on <= (self.ended_at or timezone.now()).date()

    @property
    def is_in_force(self) -> bool:
        return self.status == self.Status.STANDING and self.outcome in MEASURES and not self.has_lapsed


class Appeal(models.Model):
    class Result(models.TextChoices):
        KEPT = "kept", "The decision stays"
        SOFTENED = "softened", "The decision is softened"
        REVERSED = "reversed", "The decision is reversed"

    decision = models.ForeignKey(Decision, models.CASCADE, related_name="+")
    recorded_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    grounds = models.TextField()
    at = models.DateTimeField(default=timezone.now)
    result = models.CharField(max_length=10, choices=Result, blank=True)
    heard_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    heard_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True)
    softened_to = models.OneToOneField(Decision, models.CASCADE, null=True, related_name="+")
    # Where no uninvolved moderator exists, those who decided hear it, and two of them must uphold it.
    by_involved = models.BooleanField(default=False)
    upheld_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # the first of those two
    upheld_note = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["decision"], condition=Q(result=""), name="one_open_appeal_per_decision"),
            models.CheckConstraint(
                name="a_result_has_an_author",
                condition=Q(result="") | Q(heard_by__isnull=False, heard_at__isnull=False),
            ),
            models.CheckConstraint(
                name="the_involved_uphold_only_together",
                condition=~Q(result="kept", by_involved=True)
                | (Q(upheld_by__isnull=False) & ~Q(upheld_by=F("heard_by"))),
            ),
        ]
