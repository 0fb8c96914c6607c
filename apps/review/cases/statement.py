"""What the person concerned is told: fixed wording around what moderators chose.

It has no score, no note, no moderator's name and nothing that a reporter wrote.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from django.utils.dateformat import format as format_date

from apps.review.cases import queries
from apps.review.measures.choices import substance
from apps.review.measures.holding import Spell
from apps.review.models import Appeal, Case, Decision, Interim, Measure, Outcome, Post, Report
from apps.review.readers.rows import ContextKind

_DONE: dict[str, str] = {
    Outcome.WATCH: "to take no step now, and to look at your public posts again",
    Outcome.ENGAGE: "to talk with you about some of your posts",
    Outcome.MUTE: "to mute your account",
    Outcome.BLOCK: "to block your account",
}
_MEANS: dict[str, str] = {
    Measure.Action.WARN: "a warning",
    Measure.Action.LABEL: "your account gets the label “{label}”",
    Measure.Action.SENSITIVE: "your media are marked as sensitive",
    Measure.Action.FREEZE: "your account is frozen",
    Measure.Action.LIMIT: "your account is limited",
    Measure.Action.SUSPEND: "your account is suspended",
}
_MENTION = re.compile(r"(?<![\w/])@\w")
_CONDUCT = "The decision is about those posts, not about what you believe or who you are."


@dataclass(frozen=True)
class Link:
    key: str  # by which a page chooses it
    words: str
    risk: str  # how it could show who reported, or ""
    is_shown: bool


@dataclass(frozen=True)
class Statement:
    name: str  # by which a page asks for it again
    text: str
    links: Collection[Link] = ()

    @property
    def left_out(self) -> int:
        return sum(not link.is_shown for link in self.links)


def of_decision(decision: Decision, shown: Collection[str] | None = None) -> Statement:
    """With what became of it on appeal. `shown` are the keys of the links to give: by default, those with no risk."""
    case, first, last = decision.case, decision, decision
    heard = Appeal.objects.filter(decision__case=case).exclude(result="").order_by("pk")
    appeals = list(heard.select_related("decision__measure", "softened_to__measure"))
    if appeals and any(decision.pk in (appeal.decision_id, appeal.softened_to_id) for appeal in appeals):
        first, last = appeals[0].decision, appeals[-1].softened_to or appeals[-1].decision
    else:
        appeals = []
    links, who = _links(decision, shown), "Two moderators" if first.agreed_by_id else "A moderator"
    parts = [
        f"On {_day(first.at)} we decided {_decided(first)}.",
        *_grounds(decision, links, "The posts that broke it:"),
        f"{_origin(case)} {who} read your posts and decided. {_CONDUCT}",
        *map(_hearing, appeals),
    ]
    if last.lapses_on and last.is_in_force:
        parts.append(f"It lapses on {_day(last.lapses_on)}. To appeal, reply to this message. {_hearer(case)}")
    elif last.lapses_on and last.has_lapsed:
        parts.append(f"It lapsed on {_day(last.lapses_on)}.")
    elif last.status == Decision.Status.SUPERSEDED:
        parts.append("A later decision has replaced it.")
    return Statement(f"decision-{decision.pk}", _letter(case, parts), links)


def of_interim(interim: Interim, shown: Collection[str] | None = None) -> Statement:
    """It does not say what the first reviewer would decide."""
    view, links = interim.decision, _links(interim.decision, shown)
    parts = [
        f"On {_day(interim.at)} a moderator set an interim measure, {_named(interim.measure)}. "
        "It holds while another moderator reviews your posts. That review has decided nothing yet.",
        *_grounds(view, links, "The posts under review:"),
        _origin(view.case),
        f"It ends when the review does, and on {_day(interim.lapses_on)} at the latest.",
    ]
    return Statement(f"interim-{view.pk}", _letter(view.case, parts), links)


def of_ending(spell: Spell) -> Statement:
    assert spell.ended_on
    what = "interim measure" if spell.interim else "measure"
    ended = f"The {what} “{spell.name}”, of {_day(spell.started_at)}, ended early on {_day(spell.ended_on)}."
    return Statement(f"ending-{spell.decision.pk}", _letter(spell.case, [ended]))


def _letter(case: Case, parts: list[str]) -> str:
    return "\n\n".join([f"To {case.account}, from the moderators of {case.project.name}", *parts])


def _decided(decision: Decision) -> str:
    return f"on the measure {_named(decision.measure)}" if decision.measure else _DONE[decision.outcome]


def _named(measure: Measure) -> str:
    means = _MEANS.get(measure.action, "").format(label=measure.label)
    return f"“{measure.name}”: {means}" if means else f"“{measure.name}”"


def _origin(case: Case) -> str:
    if case.proposal_id:
        return "A computer model proposed that we look at your account. It decided nothing."
    opener = "This case began with a report" if _was_reported(case) else "A moderator opened this case"
    return f"{opener}. No computer model proposed it."


def _was_reported(case: Case) -> bool:
    return not case.opened_by_id and Report.objects.filter(account=case.account_id).exists()


def _links(decision: Decision, shown: Collection[str] | None) -> list[Link]:
    case = decision.case
    posts = Post.objects.filter(account=case.account_id, pk__in=decision.posts).order_by("created_at", "pk")
    # A case that is opened by hand often comes of a complaint too.
    has_reporter = not case.proposal_id or Report.objects.filter(account=case.account_id).exists()
    found = [
        (
            str(post.pk),
            f"{post.url or post.key}{f' ({_day(post.created_at)})' if post.created_at else ''}",
            "It answers, quotes or names someone." if has_reporter and _is_aimed(post) else "",
        )
        for post in posts
    ]
    found += [(f"private-{at}", url, "Few people could read it.") for at, url in enumerate(decision.private_posts)]
    return [Link(key, words, risk, not risk if shown is None else key in shown) for key, words, risk in found]


def _is_aimed(post: Post) -> bool:
    quotes = any(each["kind"] == ContextKind.QUOTE and each.keys() & {"url", "digests"} for each in post.context)
    return bool(post.replies_to or quotes or _MENTION.search(post.text))


def _grounds(decision: Decision, links: list[Link], heading: str) -> list[str]:
    if not decision.rule:
        return []
    # Links and not quotations, so that the statement neither spreads the words nor uncovers them on the page.
    lines = [f"- {link.words}" for link in links if link.is_shown]
    if left_out := len(links) - len(lines):  # without a date, by which the post could be found
        lines.append(f"- {left_out} that we do not link to, to protect other people")
    if gone := len(decision.posts) + len(decision.private_posts) - len(links):
        lines.append(f"- {gone} that we no longer hold")
    return [f"The rule: {decision.rule.text}", "\n".join([heading, *lines])]


def _hearer(case: Case) -> str:
    if queries.has_uninvolved(case):
        return "A moderator who had no part in the decision will hear you."
    if queries.can_hear_jointly(case):
        return "Every moderator has had a part in this case, so the same people will hear you."
    return "Every moderator has had a part in this case, so an appeal must wait until another joins the team."


def _hearing(appeal: Appeal) -> str:
    assert appeal.heard_at
    if not appeal.by_involved:
        who = "a moderator who had no part in the decision"
    else:
        who = f"{'two moderators' if appeal.result == Appeal.Result.KEPT else 'a moderator'} who had a part in the case"
    if appeal.softened_to:
        is_same = substance(appeal.softened_to) == substance(appeal.decision)
        result = "softened it. " + (
            "The measure stays" if is_same else f"We decided instead {_decided(appeal.softened_to)}"
        )
        if is_same and appeal.softened_to.lapses_on != appeal.decision.lapses_on:
            result += ", for a shorter time"
        elif is_same:
            result += ", but we count the breach as less severe"
    else:
        result = "reversed it. It no longer applies" if appeal.result == Appeal.Result.REVERSED else "let it stand"
    return f"On {_day(appeal.heard_at)} {who} heard your appeal and {result}."


def _day(day: date) -> str:
    return format_date(day, "j F Y")
