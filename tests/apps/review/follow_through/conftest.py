from datetime import timedelta

import pytest
from django.db.models import F

from apps.review.cases import claiming, deciding
from apps.review.follow_through import finding, steps, ticking
from apps.review.measures import interim
from apps.review.measures.defining import offer_usual
from apps.review.measures.softening import Softening
from apps.review.models import Account, Applied, Case, Decision, Interim, Measure
from tests.apps.review.cases.conftest import Desk, in_days


class Team(Desk):
    """Ann, Ben and Cat, with Mastodon's usual measures."""

    def __init__(self, cast):
        super().__init__(cast)
        offer_usual(actor=cast.manager, project=self.project, server="mastodon")
        self.measures = {each.name: each.pk for each in Measure.objects.filter(project=self.project)}

    def _as(self, who, case):
        return {"actor": getattr(self.cast, who), "project": self.project, "case_id": case.pk}

    def open(self, account=None):
        return claiming.open_by_hand(actor=self.cast.ann, project=self.project, account=account or self.account())

    def review(self, who, case, name, posts=None):
        choice = {"measure_id": self.measures[name]} if name in self.measures else {"outcome": name}
        posts, revision = posts or self.posts(case.account)[:1], Case.objects.get(pk=case.pk).revision
        fields = {"severity": 2, "rule_id": self.house_rule.pk, "post_ids": posts, "lapses_on": in_days(30)}
        return deciding.decide(**self._as(who, case), revision=revision, **choice, **fields)

    def closed(self, name, account=None, posts=None):
        case = self.open(account)
        for who in ("ann", "ben") if name == "Suspend" else ("ann",):
            self.review(who, case, name, posts)
        return case

    def hold(self, case):
        interim.impose(**self._as("ann", case), measure_id=self.measures["Limit"])

    def appeal(self, case, result, to=None, who="cat"):
        deciding.record_appeal(**self._as("ann", case), grounds="I was quoting.")
        softening, revision = to and Softening(measure_id=self.measures[to]), Case.objects.get(pk=case.pk).revision
        deciding.hear_appeal(**self._as(who, case), revision=revision, result=result, softening=softening)

    def pass_days(self, days):
        for model, field in ((Decision, "lapses_on"), (Interim, "lapses_on"), (Applied, "ends_on")):
            for row in model.objects.exclude(**{field: None}):
                model.objects.filter(pk=row.pk).update(**{field: getattr(row, field) - timedelta(days=days)})
        for model in (Decision, Interim):
            model.objects.update(at=F("at") - timedelta(days=days), ended_at=F("ended_at") - timedelta(days=days))

    def steps(self, who="ann"):
        # The query that narrows the accounts must lose no step.
        everyone = set(Account.objects.values_list("pk", flat=True))
        assert steps.steps_of(self.project, everyone - finding.unsettled(self.project)) == []
        return steps.steps_for(getattr(self.cast, who), self.project)

    def left(self, who="ann"):
        return sorted(f"{step.kind} {step.effect or step.about}" for step in self.steps(who))

    def tick(self, *kinds, who="ann"):
        for step in self.steps(who):
            if not kinds or step.kind in kinds:
                assert ticking.tick(actor=getattr(self.cast, who), project=self.project, key=step.key)


@pytest.fixture
def team(cast):
    return Team(cast)
