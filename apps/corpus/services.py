from collections.abc import Sequence

from django.db import transaction

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.corpus.models import Person
from apps.formats import roster
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.projects.presets import Task


@transaction.atomic
def replace_roster(*, actor: User, project: Project, people: Sequence[roster.RosterRow]) -> None:
    """Items already imported keep their mentions."""
    require(actor, project, Role.MANAGER)
    if project.task != Task.ADDRESS:
        raise Refused("Only an address project has a roster.")
    Person.objects.filter(project=project).delete()
    Person.objects.bulk_create(
        Person(project=project, name=person.name, variants=list(person.variants), meta=person.meta) for person in people
    )
    audit.record(actor, project, "roster.replaced", people=len(people))
