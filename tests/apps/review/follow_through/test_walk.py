"""A seeded walk through what moderators can do, with the limits checked along the way."""

import csv
import random
import re
from contextlib import suppress
from functools import partial

import pytest
from django.db import transaction

from apps.audit.models import Event
from apps.core.errors import Refused
from apps.projects.models import Member
from apps.review.cases import deciding, exports, oversight, queries
from apps.review.data.erasing import erase_named
from apps.review.data.merging import merge
from apps.review.follow_through import effects, mail, steps, telling, ticking, ticks
from apps.review.measures import choices, defining, discussing, interim, softening
from apps.review.measures.holding import spells
from apps.review.models import Account, Applied, Case, Decision, Report
from apps.review.reports.joining import place
from tests.apps.review.cases.conftest import in_days

pytestmark = pytest.mark.once
PAGES = ("review-queue", "cases-closed", "follow", "oversight", "decisions-export", "opinions")
CASE_PAGES = ("case", "follow-case", "case-erase")


class Walk:
    def __init__(self, team, seed):
        self.team, self.project, self.random = team, team.project, random.Random(seed)
        self.forms = []

    def step(self):
        """Every form is sent twice, and now and then an old one is sent again."""
        pick = self.random.choice
        while Account.objects.count() < 2:
            self.team.account()
        self.people = [each.user for each in Member.objects.filter(role="moderator").order_by("user")]
        self.actor, self.account = pick(self.people), pick(list(Account.objects.order_by("pk")))
        cases = Case.objects.filter(account=self.account).order_by("pk")
        self.case = queries.open_case(self.account) or cases.last()
        by_stage = {
            "first": "decide",
            "second": "decide decide decide impose impose withdraw write settle refer",
            "appeal": "hear",
            "closed": "report report appeal appeal settle refer",
        }
        others = "tick tick tick tick untick lapse lapse redefine regroup merge erase resend resend"
        name = pick((others if self.random.random() < 0.4 else by_stage[self.case.stage]).split()) if self.case else ""
        if form := getattr(self, name or "report")():
            self.forms.append(form)
            with suppress(Refused):
                form()
            events = Event.objects.count()
            with suppress(Refused):
                form()
            assert Event.objects.count() == events, name

    def form(self, service, **fields):
        return partial(service, actor=self.actor, project=self.project, case_id=self.case.pk, **fields)

    def report(self):
        posts = self.team.write(self.account, 1)
        case, joins = place(self.account, posts)
        fields = {"key": str(posts[0]), "posts": posts, "is_waiting": joins}
        Report.objects.create(project=self.project, account=self.account, case=case, **fields)
        if joins:
            self.team.open(self.account)

    def decide(self):
        offered = choices.offered(self.project)
        choice = self.random.choice([*offered, *[offered[-1]] * 4])
        return self.form(
            deciding.decide,
            revision=self.case.revision,
            **({"measure_id": choice.measure.pk} if choice.measure else {"outcome": choice.outcome}),
            severity=self.random.randint(1, 3),
            rule_id=self.team.house_rule.pk,
            post_ids=self.random.sample(self.team.posts(self.account), 1),
            lapses_on=in_days(self.random.choice([7, 30])),
        )

    def impose(self):
        view = Decision.objects.filter(case=self.case, status="pending").first()
        if view and view.author in self.people and (options := interim.options(view)):
            self.actor = view.author
            return self.form(interim.impose, measure_id=self.random.choice(options).pk)
        return None

    def withdraw(self):
        return self.form(interim.withdraw)

    def write(self):
        return self.form(discussing.write, text="Read the second post.")

    def settle(self):
        return self.form(discussing.settle, revision=self.case.revision)

    def refer(self):
        return self.form(discussing.call_third, revision=self.case.revision)

    def appeal(self):
        return self.form(deciding.record_appeal, revision=self.case.revision, grounds="I was quoting.")

    def hear(self):
        decision = Decision.objects.filter(case=self.case).latest("pk")
        changes = [{"lapses_on": in_days(3)}, {"severity": 1}] + [
            {"measure_id": each.measure.pk} if each.measure else {"outcome": each.outcome}
            for each in softening.lighter_choices(decision)
        ]
        return self.form(
            deciding.hear_appeal,
            revision=self.case.revision,
            result=self.random.choice(["kept", "softened", "softened", "reversed"]),
            softening=softening.Softening(**self.random.choice(changes)),
        )

    def tick(self):
        if not (left := steps.steps_for(self.actor, self.project)):
            return None
        form = partial(ticking.tick, actor=self.actor, project=self.project, key=self.random.choice(left).key)
        assert form(), "a step on the list can be ticked"
        return form

    def untick(self):
        if done := ticks.latest(self.actor, self.project, 10):
            with suppress(Refused):
                ticking.untick(actor=self.actor, project=self.project, key=self.random.choice(done).key)

    def lapse(self):
        self.team.pass_days(self.random.choice([1, 4, 8]))

    def redefine(self):
        measures = self.random.choice([[], *defining.USUAL.values(), defining.USUAL["mastodon"]])
        defining.set_measures(actor=self.team.cast.manager, project=self.project, measures=measures)

    def regroup(self):
        if not Member.objects.filter(user=self.team.cast.cat, role="moderator").delete()[0]:
            self.team.give("cat", "moderator")

    def merge(self):
        merge(self.project, Account.objects.exclude(pk=self.account.pk).earliest("pk"), self.account)

    def erase(self):
        erase_named(actor=self.actor, project=self.project, name=self.account.key)

    def resend(self):
        form = self.random.choice(self.forms) if self.forms else None
        return form if form and form.keywords["actor"] in self.people else None

    def check(self):
        in_force = [each for each in Decision.objects.select_related("measure", "case__account") if each.is_in_force]
        for each in in_force:
            if each.measure.needs_two if each.measure else each.outcome == "block":
                took_part = set(Decision.objects.filter(case=each.case).values_list("author", flat=True))
                assert each.agreed_by_id in took_part - {each.author_id}
        assert sum(oversight.summary(self.project)["in_force"].values()) == len(in_force)
        self._check_exports(in_force)
        self._check_steps()

    def _check_exports(self, in_force):
        tier = self.random.choice([None, 1, 2, 3])
        listed, removed = (
            {(row["account"], row["outcome"]) for row in csv.DictReader(self.team.exported(format, tier=tier))}
            for format in ("csv", "removals")
        )

        def rows(decisions):
            chosen = (each for each in decisions if each.outcome in ("mute", "block") and each.severity >= (tier or 1))
            return {(each.case.account.key, each.outcome) for each in chosen}

        assert listed == rows(in_force)
        assert removed == rows(exports.ever_in_force(self.project)) - listed

    def _check_steps(self):
        self.team.steps()
        left = steps.steps_of(self.project, list(Account.objects.values_list("pk", flat=True)))
        held = {(each.account.pk, effects.of_spell(each)) for each in spells(self.project) if each.is_in_force}
        wanted = {(account, effect) for account, effect in held if effect and effect.lasts}
        live = Applied.objects.filter(lifted_at=None, case__isnull=False).exclude(action="warn")
        applied = {(each.case.account_id, effects.of_applied(each)) for each in live}
        for kind, expected in (("apply", wanted - applied), ("lift", applied - wanted)):
            assert {(s.account.pk, s.effect) for s in left if s.kind == kind and s.effect.lasts} == expected
        assert all(telling.of_step(step).text for step in left if step.kind == "tell")


def seen_by(team, who, case):
    """Every page, without what differs from one request to the next."""
    pages = {route: team.page(who, route) for route in PAGES}
    pages |= {route: team.page(who, route, case) for route in CASE_PAGES}
    pages |= {"audit": team.page(who, "audit"), "mail": mail._body(getattr(team.cast, who))}
    changing = r"\b[A-Za-z0-9]{64}\b|\d\d:\d\d(:[\d.+:]+)?|(\d+|an?).(second|minute)s? ago|\bnow\b"
    return {route: re.sub(changing, "", page).split() for route, page in pages.items()}


def test_no_order_of_steps_breaks_a_limit(team):
    walk = Walk(team, seed=1)
    for _ in range(10):
        for _ in range(3):
            walk.step()
        walk.check()


def test_the_second_reviewers_pages_are_the_same_whatever_the_first_one_did(team):
    team.give("ben", "manager")
    earlier = team.closed("Limit")
    team.tick()
    team.pass_days(30)
    case = team.open(earlier.account)
    team.page("ben", "follow")  # signs him in, which the rollback must not undo
    with transaction.atomic():
        team.review("ann", case, "unsure")
        after_unsure = seen_by(team, "ben", case)
        transaction.set_rollback(True)
    team.review("ann", case, "Suspend")
    team.hold(case)
    team.tick()
    for route, page in seen_by(team, "ben", case).items():
        assert page == after_unsure[route], route
