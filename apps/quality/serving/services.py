from collections.abc import Mapping
from typing import Any

from django.db import transaction

from apps.annotation.models import Annotation, Quota
from apps.annotation.services.leases import apply_readings
from apps.audit import services as audit
from apps.core.errors import Refused
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.projects.services.people import annotators_of
from apps.quality.serving.ranking import ordering_question, predictable, start_ranking

MOST_RETESTS = 50  # percent


def change_serving(
    *,
    actor: User,
    project: Project,
    third_reading: bool,
    serves_uncertain: bool,
    random_percent: int,
    quotas: Mapping[int, int | None],
    uncertain_key: str = "",
    retest_percent: int | None = None,
) -> None:
    """`quotas` is by user id, and None lifts one. The last two settings stay as they are unless given."""
    require(actor, project, Role.MANAGER)
    ordered_by = ordering_question(project).key
    if uncertain_key and all(question.key != uncertain_key for question in predictable(project)):
        raise Refused(f"The project asks no question “{uncertain_key[:80]}” that a tagger could be unsure of.")
    if not 0 <= (retest_percent or 0) <= MOST_RETESTS:
        raise Refused(f"From 0 to {MOST_RETESTS}% of the items served can be retests.")
    annotators = {user.pk for user in annotators_of(project)}
    if not quotas.keys() <= annotators:
        raise Refused("Only an annotator of this project can have a quota.")
    if third_reading and not project.third_reading and len(annotators) <= project.readings:
        raise Refused(
            f"A further reading takes {project.readings + 1} annotators, and the project has {len(annotators)}. "
            "Disputes would wait for ever. Invite another annotator first."
        )
    is_raised = random_percent > project.random_percent and project.has_served_uncertain
    if is_raised and Annotation.objects.filter(project=project, seconds__isnull=False).exists():
        raise Refused(
            f"The random share cannot rise above {project.random_percent}% once labelling has begun: it would take in "
            "items that were served because the tagger was unsure of them."
        )
    frees_items = project.third_reading and not third_reading
    reorders = serves_uncertain != project.serves_uncertain or (
        serves_uncertain and (random_percent != project.random_percent or uncertain_key not in ("", ordered_by))
    )
    changes: dict[str, Any] = {
        "third_reading": third_reading,
        "serves_uncertain": serves_uncertain,
        "random_percent": random_percent,
        "uncertain_key": uncertain_key or ordered_by,
        "retest_percent": project.retest_percent if retest_percent is None else retest_percent,
    }
    with transaction.atomic():
        Project.objects.filter(pk=project.pk).update(**changes)
        project.refresh_from_db()
        vars(project).pop("has_served_uncertain", None)
        Quota.objects.filter(project=project, annotator__in=quotas).delete()
        limited = {pk: items for pk, items in quotas.items() if items is not None}
        Quota.objects.bulk_create(Quota(project=project, annotator_id=pk, items=n) for pk, n in limited.items())
        audit.record(actor, project, "serving.changed", quotas=limited, **changes)
        if reorders:
            start_ranking(actor=actor, project=project)
    if frees_items:
        apply_readings(project=project)
