from apps.adjudication import examples
from apps.adjudication.models import Ruling, RulingDraft
from apps.labels.followers import FOLLOWERS, AnswerColumn, Follower
from apps.people.models import User
from apps.projects.models import Project

RULINGS = AnswerColumn(Ruling, "answer", counted_as="Rulings")


class RulingsFollower(Follower):
    columns = (RULINGS, AnswerColumn(Ruling, "replaced"), AnswerColumn(RulingDraft, "answer"))

    def finish(self, actor: User, project: Project) -> None:
        examples.follow_labels(actor=actor, project=project)


FOLLOWERS.add(RulingsFollower())
