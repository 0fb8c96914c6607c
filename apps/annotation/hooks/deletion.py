from django.db.models import Q

from apps.annotation.models import Annotation
from apps.archiving.deleting import TABLES, OwnedTable

TABLES.add(OwnedTable(Annotation, "annotation", counted=Q(is_current=True)))
