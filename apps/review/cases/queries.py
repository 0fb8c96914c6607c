from collections.abc import Iterable
from datetime import timedelta

from django.db.models import Count, Exists, F, Model, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.people.models import User
from apps.projects.models import Member, Project, Role
from apps.review.data.accounts import resolve
from apps.review.models import Account, Appeal, Case, Decision, Discussion, Outcome, Post, Rule
from apps.review.models.cases import MEASURES, Pass
from apps.review.reports.queries import FIRST_REPORTED

LAPSING_DAYS = 14
_NEEDS_ANOTHER_MODERATOR = (Case.Stage.SECOND, Case.Stage.APPEAL)
_ORDER = (FIRST_REPORTED.asc(nulls_last=True), F("proposal__score").desc(nulls_first=True), F("pk").asc())


def rules(project: Project) -> QuerySet[Rule]:
    return Rule.objects.filter(project=project, is_retired=False).order_by("position", "pk")


def in_force(project: Project) -> QuerySet[Decision]:
    return Decision.objects.filter(
        case__project=project, status=Decision.Status.STANDING, outcome__in=MEASURES, lapses_on__gt=timezone.localdate()
    )


def lapsing(project: Project) -> QuerySet[Decision]:
    soon = in_force(project).filter(lapses_on__lte=timezone.localdate() + timedelta(days=LAPSING_DAYS))
    looked_at_again = open_cases(project).filter(account=OuterRef("case__account"))
    return soon.exclude(Exists(looked_at_again)).select_related("case__account", "measure").order_by("lapses_on", "pk")


def open_case(account: Account) -> Case | None:
    return Case.objects.filter(account=account).exclude(stage=Case.Stage.CLOSED).first()


def open_cases(project: Project) -> QuerySet[Case]:
    return Case.objects.filter(project=project).exclude(stage=Case.Stage.CLOSED)


def _was_involved(user: User, stage: str) -> Q:
    """Of the cases at this stage, those that another moderator must take."""
    own = Decision.objects.filter(author=user)
    if stage == Case.Stage.SECOND:
        is_referred = Q(pk__in=_referred().values("case")) & Q(pk__in=own.values("case"))
        has_view = Q(pk__in=own.filter(status=Decision.Status.PENDING).values("case"))
        return has_view | (is_referred & Q(Exists(_without_review())))
    # Opening a case or being unsure decides nothing, so it bars someone only if an uninvolved moderator exists.
    touched = Q(pk__in=own.values("case")) | Q(opened_by=user, opened_by__isnull=False)
    uninvolved = _without_part().filter(~_by_member(Decision, "case", "author"), ~_by_member(Case, "pk", "opened_by"))
    has_upheld = Q(pk__in=Appeal.objects.filter(upheld_by=user, result="").values("decision__case"))
    return (_had_part(user) & ~_is_joint(user)) | (touched & Q(Exists(uninvolved))) | has_upheld


def _is_joint(user: User) -> Q:
    """With nobody else left, two who had a part hear an appeal, but never after a hearing by someone who had none."""
    heard_apart = Appeal.objects.filter(decision__case=OuterRef("pk"), by_involved=False).exclude(result="")
    return Q(~Exists(_without_part()), Exists(_moderators().exclude(user=user)), ~Exists(heard_apart))


def _had_part(user: User) -> Q:
    """The cases in which they took a side."""
    decided = Decision.objects.filter(author=user).exclude(outcome=Outcome.UNSURE).values("case")
    heard = Appeal.objects.filter(heard_by=user).values("decision__case")
    settled = Discussion.objects.filter(settled_by=user).values("case")
    return Q(pk__in=decided) | Q(pk__in=heard) | Q(pk__in=settled)


def _moderators() -> QuerySet[Member]:
    """A subquery, as are the next two: the moderators of the outer query's case."""
    return Member.objects.filter(project=OuterRef("project"), role=Role.MODERATOR, user__is_active=True)


def _without_part() -> QuerySet[Member]:
    return _moderators().filter(
        ~_by_member(Decision, "case", "author", ~Q(outcome=Outcome.UNSURE)),
        ~_by_member(Appeal, "decision__case", "heard_by"),
        ~_by_member(Discussion, "case", "settled_by"),
    )


def _without_review() -> QuerySet[Member]:
    return _moderators().filter(~_by_member(Decision, "case", "author"))


def _by_member(model: type[Model], case: str, person: str, *conditions: Q) -> Exists:
    """Whether the model has a row that joins the case to a member of `_moderators`, by these two fields."""
    joined = {case: OuterRef(OuterRef("pk")), person: OuterRef("user")}
    return Exists(model._default_manager.filter(*conditions, **joined))


def _referred() -> QuerySet[Discussion]:
    return Discussion.objects.filter(third_called_by__isnull=False)


def had_part(user: User, case: Case) -> bool:
    return Case.objects.filter(_had_part(user), pk=case.pk).exists()


def has_uninvolved(case: Case) -> bool:
    """Whether a moderator who had no part in its decision could hear an appeal."""
    return Case.objects.filter(Exists(_without_part()), pk=case.pk).exists()


def can_hear_jointly(case: Case) -> bool:
    """Whether an appeal would be heard by those who had a part in its decision."""
    member = Member.objects.filter(project=case.project_id, role=Role.MODERATOR, user__is_active=True).first()
    return member is not None and Case.objects.filter(_is_joint(member.user), pk=case.pk).exists()


def has_third(case: Case) -> bool:
    return Case.objects.filter(Exists(_without_review()), pk=case.pk).exists()


def awaits_third(case: Case) -> bool:
    return case.stage == Case.Stage.SECOND and _referred().filter(case=case).exists()


def was_involved(user: User, case: Case) -> bool:
    return (
        case.stage in _NEEDS_ANOTHER_MODERATOR
        and Case.objects.filter(_was_involved(user, case.stage), pk=case.pk).exists()
    )


def lacks_moderator(case: Case) -> bool:
    """Whether its second review or appeal cannot happen, because every moderator has had a part."""
    if case.stage not in _NEEDS_ANOTHER_MODERATOR:
        return False
    members = Member.objects.filter(project=case.project_id, role=Role.MODERATOR, user__is_active=True)
    return all(was_involved(member.user, case) for member in members.select_related("user"))


def claimant(case: Case) -> User | None:
    return case.claimed_by if case.claimed_until and case.claimed_until > timezone.now() else None


def _blockers(user: User, stage: str) -> dict[str, Q]:
    """Conditions that keep a case at this stage from being offered to this person, by name."""
    barred = {"is_barred": _was_involved(user, stage)} if stage in _NEEDS_ANOTHER_MODERATOR else {}
    return barred | {
        "is_passed": Q(pk__in=Pass.objects.filter(moderator=user).values("case")),
        "is_taken": Q(claimed_until__isnull=False, claimed_until__gt=timezone.now()) & ~Q(claimed_by=user),
    }


def queue(user: User, project: Project, stage: str) -> QuerySet[Case]:
    """Annotated with `_blockers`. Unblocked cases come first: the reported, those opened by hand, then by score."""
    marks = _blockers(user, stage)
    return Case.objects.filter(project=project, stage=stage).annotate(**marks).order_by(*marks, *_ORDER)


def waiting(user: User, project: Project, stage: str) -> QuerySet[Case]:
    free = [~blocker for blocker in _blockers(user, stage).values()]
    return Case.objects.filter(*free, project=project, stage=stage).order_by(*_ORDER)


def stage_sizes(project: Project) -> dict[str, int]:
    """The number of open cases, by stage. Empty stages are left out."""
    return dict(open_cases(project).values_list("stage").annotate(Count("pk")))


def waiting_count(user: User, project: Project, stages: Iterable[str] | None = None) -> int:
    """`stages` spares a query where it is known which have cases."""
    return sum(waiting(user, project, stage).count() for stage in (stage_sizes(project) if stages is None else stages))


def account_named(project: Project, name: str, *, with_posts: bool = False) -> Account | None:
    account = resolve(project, name).account
    return account if account and (not with_posts or Post.objects.filter(account=account).exists()) else None


def closing_decisions(project: Project) -> QuerySet[Decision]:
    """The last decision of each closed case, newest first."""
    later = Decision.objects.filter(case=OuterRef("case"), pk__gt=OuterRef("pk"))
    last = Decision.objects.filter(~Exists(later), case__project=project, case__stage=Case.Stage.CLOSED)
    return last.select_related("case__account", "author", "rule", "measure").order_by("-pk")
