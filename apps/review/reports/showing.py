"""A case's reports, arranged for its page."""

from dataclasses import dataclass
from functools import cached_property

from apps.review import servers
from apps.review.cases import queries as cases
from apps.review.cases.rules import gist
from apps.review.models import Case, Opening, Report, Rule
from apps.review.reports import queries

_SHOWN_AT_ONCE = 3
_CATEGORIES = {"spam": "As spam", "legal": "As unlawful", "appeal": "An appeal", "violation": "", "other": ""}


@dataclass(frozen=True)
class ShownReport:
    report: Report
    rules: list[tuple[str, Rule | None]]  # in the server's words, with ours that says the same
    is_resolved: bool

    @property
    def category(self) -> str:
        return _CATEGORIES.get(self.report.category, self.report.category)


class CaseReports:
    def __init__(self, case: Case) -> None:
        self.case, self.all = case, list(queries.of_case(case))
        live = [report for report in self.all if not report.is_dismissed]
        self.waiting = [report for report in self.all if report.is_waiting]
        self.pinned = list(dict.fromkeys(post for report in live for post in report.posts))
        self.private_links = list(dict.fromkeys(link for report in live for link in report.private_posts))
        earlier = {post for report in live if not report.is_waiting for post in report.posts}
        self.pinned_since = set(self.pinned) - earlier  # after the decision

    def __bool__(self) -> bool:
        return bool(self.all)

    @cached_property
    def shown(self) -> list[ShownReport]:
        ours = {gist(rule.text): rule for rule in cases.rules(self.case.project)}
        # Acting on an account resolves its reports, which would tell a second reviewer what the first one chose.
        is_blind = self.case.stage == Case.Stage.SECOND
        return [
            ShownReport(each, [(text, ours.get(gist(text))) for text in each.rules], each.is_resolved and not is_blind)
            for each in sorted(self.all, key=lambda each: (not each.is_waiting, each.is_dismissed))
        ]

    @property
    def first(self) -> list[ShownReport]:
        return self.shown[:_SHOWN_AT_ONCE]

    @property
    def others(self) -> list[ShownReport]:
        return self.shown[_SHOWN_AT_ONCE:]

    @cached_property
    def rule_ids(self) -> set[int]:
        return {rule.pk for each in self.shown for _, rule in each.rules if rule}

    @property
    def last_waiting(self) -> int:
        return max(report.pk for report in self.waiting)

    @cached_property
    def reason(self) -> str:
        """Why a moderator opened the case."""
        return Opening.objects.filter(case=self.case).values_list("reason", flat=True).first() or ""

    @cached_property
    def can_fetch(self) -> bool:
        return self.case.stage != Case.Stage.CLOSED and bool(servers.configured(self.case.project))
