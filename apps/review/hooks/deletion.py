from django.urls import reverse
from django.utils.html import format_html

from apps.archiving.deleting import DEPENDENTS, OBSTACLES, TABLES, WARNINGS, OwnedTable, delete_files, delete_folders
from apps.core.wording import counted
from apps.projects.models import Project
from apps.review.cases.queries import in_force
from apps.review.models import (
    Account,
    AccountModel,
    Case,
    LessonResult,
    Post,
    PostsUpload,
    SampledPost,
    Setup,
    TopicModel,
)
from apps.review.models.cases import EXPORTED

TABLES.add(OwnedTable(Case, "case", goes_first=True))
TABLES.add(OwnedTable(Post, goes_first=True))
TABLES.add(OwnedTable(Account, goes_first=True))
TABLES.add(OwnedTable(PostsUpload, delete_outside=delete_files))
TABLES.add(OwnedTable(TopicModel, delete_outside=delete_folders))
TABLES.add(OwnedTable(AccountModel, delete_outside=delete_folders))


@OBSTACLES.add
def sampled_posts(project: Project) -> str:
    sampled = SampledPost.objects.filter(account__project=project)
    if not (holder := Project.objects.filter(pk__in=sampled.values("item__project"), is_being_deleted=False).first()):
        return ""
    return (
        f"“{holder}” holds posts that were sampled here, and no erasure could reach them once this project is gone. "
        "Delete that project first."
    )


@DEPENDENTS.add
def classifier_in_use(project: Project) -> str:
    """Not an obstacle, or neither project could go first: see `sampled_posts`."""
    is_used = Setup.objects.filter(rhetoric=project, project__is_being_deleted=False).exists()
    # It names no project, since whoever deletes may have no role there.
    return "A review project uses this project’s classifier, and will go on without it." if is_used else ""


@WARNINGS.add
def measures_in_force(project: Project) -> str:
    if not (count := in_force(project).filter(outcome__in=EXPORTED).count()):
        return ""
    return format_html(
        '{} in force, and will never appear among the removals. <a href="{}">Export the list</a> first: it has their '
        "lapse dates.",
        counted(count, "mute or block is,mutes and blocks are"),
        reverse("decisions-export", args=[project.slug]),
    )


@WARNINGS.add
def taught_classifiers(project: Project) -> str:
    learned = LessonResult.objects.filter(case__project=project, was_learned=True, version__isnull=False)
    if not (count := learned.values("version").distinct().count()):
        return ""
    return (
        f"{counted(count, 'version')} of a rhetoric classifier learned from posts that were marked or ticked here. "
        "Once this project is gone, no erasure can mark them."
    )
