from django.db.models import Q

from apps.annotation.models import Annotation
from apps.archiving.deleting import TABLES, Table

TABLES.add(Table(Annotation, "annotation", counted=Q(is_current=True)))
