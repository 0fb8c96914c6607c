from collections.abc import Iterator
from datetime import datetime

from apps.corpus.models import Final
from apps.exchange.undoing.obstacles import USES, Use
from apps.projects.models import Project
from apps.releases.models import Release


@USES.add
def releases(project: Project, since: datetime) -> Iterator[Use]:
    for release in Release.objects.filter(project=project, created_at__gte=since).only("name", "created_at"):
        finals = Final.objects.filter(project=project, at__lte=release.created_at)
        yield finals, f"The release “{release}” was made from its finals. Delete the release first."
