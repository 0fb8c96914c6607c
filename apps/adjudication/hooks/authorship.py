from apps.adjudication.models import Comment, Ruling
from apps.projects.names import WORK, Work

WORK.add(Work(Ruling, "by", "item__project"))
WORK.add(Work(Comment, "author", "item__project"))
