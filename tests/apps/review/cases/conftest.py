import itertools
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.projects.access import system_actor
from apps.review.cases.exports import export
from apps.review.cases.proposing import propose
from apps.review.models import Account, Case, Post, Rule
from tests.apps.pages import Pages


def in_days(days):
    return timezone.localdate() + timedelta(days=days)


class Desk(Pages):
    """A review project with one rule, which Ann, Ben and Cat moderate."""

    def __init__(self, cast, slug="study"):
        super().__init__(cast, items=0, task="review", labels=(), slug=slug)
        for who in ("ann", "ben", "cat"):
            self.give(who, "moderator")
        self.house_rule = Rule.objects.create(project=self.project, text="Do not demean people.")
        self._numbers = itertools.count(1)

    def account(self, key=None, posts=3, **fields):
        account = Account.objects.create(
            project=self.project, key=key or f"person{next(self._numbers)}@example.org", **fields
        )
        self.write(account, posts, days_ago=5)
        return account

    def write(self, account, count, days_ago=0):
        when = timezone.now() - timedelta(days=days_ago)
        return [
            Post.objects.create(
                project=self.project,
                account=account,
                key=f"p{n}",
                text=f"Invented remark {n}.",
                url=f"https://example.org/posts/{n}",
                created_at=when,
            ).pk
            for n in itertools.islice(self._numbers, count)
        ]

    def posts(self, account):
        return list(Post.objects.filter(account=account).order_by("pk").values_list("pk", flat=True))

    def propose(self, account=None, posts=None, score=0.934, **evidence):
        account = account or self.account()
        cited = [{"post": post, "category": "sport"} for post in (self.posts(account)[:2] if posts is None else posts)]
        evidence = {"posts": cited, "contrary": [], "baseline": -2.0, "contributions": [], **evidence}
        return propose(actor=system_actor(), account=account, model="account model v1", score=score, evidence=evidence)

    def decide(self, who, case, outcome, **changes):
        fields = {
            "revision": Case.objects.get(pk=case.pk).revision,
            "outcome": outcome,
            "severity": 2,
            "rule_id": self.house_rule.pk,
            "post": self.posts(case.account)[:1],
            "lapses_on": in_days(30),
        }
        return self.post(who, "case-decide", case, **fields | changes)

    def decided(self, outcome, account=None, **changes):
        case = self.propose(account)
        for who in ("ann", "ben") if outcome in ("block", "unsure") else ("ann",):
            assert self.decide(who, case, outcome, **changes).status_code == 200
        return case

    def hear(self, who, case, result, **fields):
        revision = Case.objects.get(pk=case.pk).revision
        return self.post(who, "case-hear", case, **{"revision": revision, "result": result} | fields)

    def reverse(self, case):
        self.post("ann", "case-appeal", case, grounds="I was quoting.")
        assert self.hear("cat", case, "reversed").status_code == 200

    def page(self, who, route, target=None, **query):
        reply = self.get(who, route, target, **query)
        assert reply.status_code == 200
        return reply.content.decode()

    def exported(self, format="csv", **options):
        return (
            b"".join(export(actor=system_actor(), project=self.project, format=format, **options)).decode().splitlines()
        )


@pytest.fixture
def desk(cast):
    return Desk(cast)
