"""A case's present status in words, for someone who acted on an out-of-date page."""

from django.utils.dateformat import format as format_date

from apps.core.wording import counted
from apps.people.models import User
from apps.review.cases import queries
from apps.review.models import Appeal, Case, Decision
from apps.review.models.cases import MEASURES

GONE = "This case no longer exists. It was withdrawn, or its account was erased."


def describe_status(reader: User, case: Case) -> str:
    reviews = Decision.objects.filter(case=case).exclude(stage=Case.Stage.APPEAL).select_related("author", "rule")
    last = reviews.order_by("pk").last()
    if last is None:
        if (holder := queries.claimant(case)) and holder != reader:
            return f"{holder} is working on this case."
        if measure := queries.in_force(case.project).filter(case__account=case.account_id).first():
            return f"An earlier case's decision is in force, and closing this one would end it: {_described(measure)}."
        return "The case awaits its first review."
    if case.stage == Case.Stage.SECOND:  # blind: nobody is told another's view
        if queries.awaits_third(case):
            return "Two moderators differ, and the case awaits another's review."
        if last.author == reader:
            return f"Your view is saved, and awaits a second review: {_described(last)}."
        return "Another moderator has given their view, and the case awaits a second review."
    words = f"{_who(last.author, reader)} decided: {_described(last)}."
    if appeal := Appeal.objects.filter(decision__case=case).order_by("pk").last():
        if not appeal.result:
            upheld = f" {_who(appeal.upheld_by, reader)} would let it stand." if appeal.upheld_by else ""
            return f"{words} An appeal, recorded by {appeal.recorded_by}, is waiting to be heard.{upheld}"
        done = "reversed it" if appeal.result == Appeal.Result.REVERSED else "let it stand"
        if softer := Decision.objects.filter(case=case, stage=Case.Stage.APPEAL, outcome__in=MEASURES).last():
            last = softer
            words += f" It was softened on appeal to {_described(last)}."
        if not appeal.softened_to_id:
            words += f" {_who(appeal.heard_by, reader)} heard the appeal and {done}."
    return words + (" A later decision has replaced it." if last.status == Decision.Status.SUPERSEDED else "")


def _who(person: User | None, reader: User) -> str:
    return "You" if person == reader else str(person)


def _described(decision: Decision) -> str:
    words = f"“{decision.name}”"
    if decision.lapses_on:
        words += f" until {format_date(decision.lapses_on, 'j M Y')}"
    if decision.rule:
        words += f", for {counted(decision.post_count, 'post')} against the rule “{decision.rule}”"
    return words
