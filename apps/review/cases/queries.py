from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.formats.social.rows import fold
from apps.projects.errors import Refused
from apps.projects.models import Member, Project, Role, User
from apps.review.models import Account, Appeal, Case, Decision, Post, Rule
from apps.review.models.cases import MEASURES, Pass

LAPSING_DAYS = 14


def rules(project: Project) -> QuerySet[Rule]:
    return Rule.objects.filter(project=project, is_retired=False).order_by("position", "pk")


def in_force(project: Project) -> QuerySet[Decision]:
    return Decision.objects.filter(
        case__project=project, status=Decision.Status.STANDING, outcome__in=MEASURES, lapses_on__gt=timezone.localdate()
    )


def lapsing(project: Project) -> QuerySet[Decision]:
    soon = in_force(project).filter(lapses_on__lte=timezone.localdate() + timedelta(days=LAPSING_DAYS))
    looked_at_again = open_cases(project).filter(account=OuterRef("case__account"))
    return soon.exclude(Exists(looked_at_again)).select_related("case__account").order_by("lapses_on", "pk")


def open_case(account: Account) -> Case | None:
    return Case.objects.filter(account=account).exclude(stage=Case.Stage.CLOSED).first()


def open_cases(project: Project) -> QuerySet[Case]:
    return Case.objects.filter(project=project).exclude(stage=Case.Stage.CLOSED)


def _had_a_part(user: User) -> Q:
    """Cases whose present step must go to someone else."""
    own = Decision.objects.filter(case=OuterRef("pk"), author=user)
    heard = Appeal.objects.filter(decision__case=OuterRef("pk"), heard_by=user)
    opened = Case.objects.filter(pk=OuterRef("pk"), opened_by=user)
    # The stage comes first, since it spares most cases the rest.
    second = Q(stage=Case.Stage.SECOND) & Exists(own.filter(status=Decision.Status.PENDING))
    return second | Q(stage=Case.Stage.APPEAL) & (Exists(own) | Exists(heard) | Exists(opened))


def had_a_part(user: User, case: Case) -> bool:
    return Case.objects.filter(_had_a_part(user), pk=case.pk).exists()


def lacks_moderator(case: Case) -> bool:
    """Whether its second review or appeal cannot happen, because every moderator has had a part."""
    if case.stage not in (Case.Stage.SECOND, Case.Stage.APPEAL):
        return False
    members = Member.objects.filter(project=case.project_id, role=Role.MODERATOR, user__is_active=True)
    return all(had_a_part(member.user, case) for member in members.select_related("user"))


def holder(case: Case) -> User | None:
    return case.claimed_by if case.claimed_until and case.claimed_until > timezone.now() else None


def queue(user: User, project: Project) -> QuerySet[Case]:
    """Open cases, each marked with what keeps it from this person. Those opened by hand lead, then high scores."""
    cases = open_cases(project).annotate(
        is_barred=_had_a_part(user),
        is_passed=Q(pk__in=Pass.objects.filter(moderator=user).values("case")),
        is_taken=Q(claimed_until__isnull=False, claimed_until__gt=timezone.now()) & ~Q(claimed_by=user),
    )
    return cases.order_by("is_barred", "is_passed", "is_taken", F("proposal__score").desc(nulls_first=True), "pk")


def waiting(user: User, project: Project) -> QuerySet[Case]:
    return queue(user, project).filter(Q(is_barred=False, is_passed=False, is_taken=False))


def waiting_count(user: User, project: Project) -> int:
    return waiting(user, project).count()


def account_named(project: Project, name: str, *, with_posts: bool = False) -> Account | None:
    """`with_posts` makes an account that is known only from a seed list look like one that is not known at all."""
    accounts = Account.objects.filter(project=project)
    if with_posts:
        accounts = accounts.filter(Exists(Post.objects.filter(account=OuterRef("pk"))))
    # Matched here, because the databases do not fold case alike.
    wanted, by_key, by_handle = fold(name), [], []
    for pk, key, handle in accounts.values_list("pk", "key", "handle").iterator(5000):
        if fold(key) == wanted:
            by_key.append(pk)
        elif handle and fold(handle) == wanted:
            by_handle.append(pk)
    found = by_key or by_handle
    if len(found) > 1:
        raise Refused("More than one account goes by that name. Give its id, as it is in the imported file.")
    return accounts.filter(pk__in=found).first()


def closing_decisions(project: Project) -> QuerySet[Decision]:
    """The last decision of each closed case, newest first."""
    later = Decision.objects.filter(case=OuterRef("case"), pk__gt=OuterRef("pk"))
    last = Decision.objects.filter(~Exists(later), case__project=project, case__stage=Case.Stage.CLOSED)
    return last.select_related("case__account", "author", "rule").order_by("-pk")
