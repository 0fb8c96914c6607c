from collections import Counter
from collections.abc import Iterable

from django.db.models import Exists, F, OuterRef, QuerySet

from apps.projects.models import Project
from apps.review.models import Account, AccountModel, Group, Post, Setup, TopicModel
from apps.taggers.models import Version
from apps.taggers.queries import active_version


def topic_model(project: Project) -> TopicModel | None:
    return TopicModel.objects.filter(project=project).order_by("-number").first()


def account_model(project: Project) -> AccountModel | None:
    return AccountModel.objects.filter(project=project).select_related("topic_model").order_by("-number").first()


def rhetoric_classifier(project: Project) -> Version | None:
    rhetoric = Setup.of(project).rhetoric
    return active_version(rhetoric) if rhetoric else None


def with_posts(project: Project) -> QuerySet[Account]:
    """The accounts of which a model may read at least one post."""
    return Account.objects.filter(Exists(Post.objects.filter(account=OuterRef("pk"), set_aside=False)), project=project)


def seeds(project: Project) -> QuerySet[Account]:
    return with_posts(project).exclude(group="")


def seed_counts(project: Project) -> Counter[str]:
    return Counter(seeds(project).values_list("group", flat=True))


def training_posts(project: Project, groups: Iterable[str] = Group.values) -> QuerySet[Post]:
    return Post.objects.filter(
        project=project, set_aside=False, account__split=Account.Split.TRAIN, account__group__in=list(groups)
    ).order_by("pk")


def newest_first(accounts: Iterable[int]) -> QuerySet[Post]:
    return Post.objects.filter(account__in=list(accounts), set_aside=False).order_by(
        "account_id", F("created_at").desc(nulls_last=True), "-pk"
    )
