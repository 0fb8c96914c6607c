"""Every change to the guidelines is a numbered revision. The project's row holds a copy of the one in force."""

from collections.abc import Callable

from django.db import transaction

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.core.registry import Registry
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import GuidelinesRead, GuidelinesRevision, Project, Role

MAX_SUMMARY = 300
# Functions that update an old revision's text when it is restored, such as an example whose ruling has changed.
ON_RESTORING = Registry[Callable[[Project, str], str]]("guidelines")


def _lock(project: Project) -> None:
    current = Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    project.guidelines, project.guidelines_revision = current.guidelines, current.guidelines_revision


def _normalised(text: str) -> str:
    # A browser sends CRLF and a form trims the ends. Neither is a change.
    return text.replace("\r\n", "\n").strip()


def revise(actor: User, project: Project, text: str, summary: str) -> bool:
    """Put the text in force, unless it is already. Call in the transaction that locked or created the project."""
    text, summary = _normalised(text), " ".join(summary.split())
    if len(summary) > MAX_SUMMARY:
        raise Refused(f"The summary has {len(summary):,} characters. Shorten it to {MAX_SUMMARY}.")
    if text == _normalised(project.guidelines):
        return False
    project.guidelines, project.guidelines_revision = text, project.guidelines_revision + 1
    project.save(update_fields=["guidelines", "guidelines_revision"])
    GuidelinesRevision.objects.create(
        project=project, number=project.guidelines_revision, text=text, summary=summary, by=actor
    )
    return True


@transaction.atomic
def write_guidelines(*, actor: User, project: Project, text: str, summary: str = "", based_on: str = "") -> bool:
    """Return whether anything changed. `based_on`, the digest of the text that was edited, detects a clashing edit."""
    require(actor, project, Role.MANAGER)
    _lock(project)
    if based_on not in ("", project.guidelines_digest) and _normalised(text) != _normalised(project.guidelines):
        raise Refused(
            "Someone changed the guidelines while you were editing. Open them in another tab, bring over what you "
            "want to keep, and save again."
        )
    if changed := revise(actor, project, text, summary):
        audit.record(actor, project, "guidelines.changed", revision=project.guidelines_revision)
    return changed


@transaction.atomic
def restore_guidelines(*, actor: User, project: Project, number: int) -> bool:
    """The earlier text becomes a new revision, because annotations name the ones in between."""
    require(actor, project, Role.MANAGER)
    _lock(project)
    earlier = GuidelinesRevision.objects.filter(project=project, number=number).first()
    if earlier is None:
        raise Refused(f"The guidelines have no revision {number}. Choose one from their history.")
    text = earlier.text
    for update in ON_RESTORING:
        text = update(project, text)
    summary = (
        f"Restored revision {number}{'' if text == earlier.text else ', with its examples as they are ruled today'}"
    )
    if changed := revise(actor, project, text, summary):
        audit.record(actor, project, "guidelines.restored", revision=project.guidelines_revision, restored=number)
    return changed


def revise_examples(actor: User, project: Project, rewrite: Callable[[str], str], *, summary: str, action: str) -> None:
    """Call in the transaction that changed what the examples show. `rewrite` gets the text in force."""
    _lock(project)
    if revise(actor, project, rewrite(project.guidelines), summary):
        audit.record(actor, project, action, revision=project.guidelines_revision)


@transaction.atomic
def mark_read(*, actor: User, project: Project, number: int) -> None:
    """`number` is the revision that was on screen, so a later one stays unread. The mark never moves back."""
    require(actor, project)
    number = min(number, project.guidelines_revision)
    mark, is_new = GuidelinesRead.objects.get_or_create(project=project, user=actor, defaults={"number": number})
    if is_new or GuidelinesRead.objects.filter(pk=mark.pk, number__lt=number).update(number=number):
        audit.record(actor, project, "guidelines.read", revision=number)
