import pytest

from apps.review.measures import choices, defining
from apps.review.measures.holding import spells
from apps.review.models import Case
from tests.apps.review.cases.conftest import Desk


class Team(Desk):
    """A desk with Mastodon's usual measures, which are chosen by name."""

    def __init__(self, cast):
        super().__init__(cast)
        defining.offer_usual(actor=cast.manager, project=self.project, server="mastodon")

    def define(self, *measures):
        rows = [defining.Definition(*each) for each in measures]
        defining.set_measures(actor=self.cast.manager, project=self.project, measures=rows)

    def value(self, name):
        return next((each.value for each in choices.offered(self.project) if each.name == name), name)

    def decide(self, who, case, outcome, **changes):
        return super().decide(who, case, self.value(outcome), **changes)

    def reviewed(self, *views):
        """A case in which Ann, and then Ben, has chosen these."""
        case = self.propose()
        for who, view in zip(("ann", "ben"), views, strict=False):
            assert self.decide(who, case, view).status_code == 200
        return case

    def step(self, who, route, case):
        return self.post(who, route, case, revision=Case.objects.get(pk=case.pk).revision)

    def held(self, case):
        return [(each.name, each.why_ended) for each in spells(self.project, accounts=[case.account_id])]


@pytest.fixture
def team(cast):
    return Team(cast)
