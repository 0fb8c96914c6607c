from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from apps.projects.models import Project
from apps.review.models import Account, AccountModel, Follow, Group, Post, Setup, TopicModel
from apps.taggers.models import Version
from apps.taggers.queries import active_trained

# Counts, splits and samples use these strata and not `group`. The comparison list is part of OTHER, so that no
# result depends on who is on it.
OTHER = "other"
STRATA = (Group.LISTED.value, Group.CONTROL.value, OTHER)


def topic_model(project: Project) -> TopicModel | None:
    return TopicModel.objects.filter(project=project).order_by("-number").first()


def account_model(project: Project) -> AccountModel | None:
    return AccountModel.objects.filter(project=project).select_related("topic_model").order_by("-number").first()


def rhetoric_classifier(project: Project) -> Version | None:
    rhetoric = Setup.of(project).rhetoric
    return active_trained(rhetoric.about(rhetoric.preset.kind)) if rhetoric else None


def _readable() -> QuerySet[Post]:
    """Mending leaves a post without a text if all that it had was a quotation."""
    return Post.objects.filter(set_aside=False).exclude(text="")


def _with_posts(project: Project) -> QuerySet[Account]:
    """The accounts of which a model may read at least one post."""
    return Account.objects.filter(Exists(_readable().filter(account=OuterRef("pk"))), project=project)


def seeds(project: Project) -> QuerySet[Account]:
    """The accounts on any of the three lists, from which the account model learns."""
    return _with_posts(project).exclude(group="")


def in_stratum(project: Project, stratum: str) -> QuerySet[Account]:
    def on(group: str) -> Q:
        return Q(group=group) | Q(also_on=group)

    accounts = Account.objects.filter(project=project)
    return accounts.exclude(on(Group.LISTED) | on(Group.CONTROL)) if stratum == OTHER else accounts.filter(on(stratum))


def accounts_with_posts(project: Project, stratum: str) -> QuerySet[Account]:
    return _with_posts(project) & in_stratum(project, stratum)


def training_posts(project: Project, stratum: str) -> QuerySet[Post]:
    accounts = in_stratum(project, stratum).filter(split=Account.Split.TRAIN)
    return _readable().filter(project=project, account__in=accounts).order_by("pk")


def newest_first(account: Account) -> QuerySet[Post]:
    return _readable().filter(account=account).order_by(F("created_at").desc(nulls_last=True), "-pk")


def follows_of(accounts: Sequence[Account]) -> list[set[str] | None]:
    """For each account, whom it follows, or None where that is not known."""
    targets = defaultdict[int, set[str]](set)
    for account, target in Follow.objects.filter(account__in=accounts).values_list("account", "target"):
        targets[account].add(target)
    return [targets[account.pk] if account.follows_known else None for account in accounts]
