from typing import Any

from apps.annotation.services.leases import apply_readings
from apps.people.models import User
from apps.projects.models import Project
from apps.projects.services.projects import update_project


def change_settings(*, actor: User, project: Project, **settings: Any) -> None:
    before = (project.readings, project.overlap_percent)
    update_project(actor=actor, project=project, **settings)
    if (project.readings, project.overlap_percent) != before:
        apply_readings(project=project)
