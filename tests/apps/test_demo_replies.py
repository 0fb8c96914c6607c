from apps.agreement.snapshot import Snapshot
from apps.annotation import traits
from apps.corpus.queries import state_counts
from apps.demo import replies
from apps.projects.access import system_actor


def test_the_demo_of_several_questions_has_work_for_every_role(db):
    project = replies.create(system_actor())
    states = state_counts(project)
    assert (states["new"], states["dispute"] + states["final"]) == (6, 12)
    assert states["dispute"] and states["final"]
    assert Snapshot(project.about("better")).summary.items == 12
    assert traits.names(project) == ["experience"]
