"""What the person concerned is told. It has no score, no note and no moderator's name."""

from datetime import date

from django.utils.dateformat import format as format_date

from apps.review.models import Appeal, Decision, Outcome, Post

_DONE: dict[str, str] = {
    Outcome.WATCH: "to take no step now, and to look at your public posts again",
    Outcome.ENGAGE: "to talk with you about some of your posts",
    Outcome.MUTE: "to mute your account",
    Outcome.BLOCK: "to block your account",
}


def statement(decision: Decision, appeal: Appeal | None) -> str:
    case = decision.case
    who = "Two moderators" if decision.agreed_by_id else "A moderator"
    parts = [
        f"To {case.account}, from the moderators of {case.project.name}",
        f"On {_day(decision.at)} we decided {_DONE[decision.outcome]}.",
    ]
    if decision.rule:
        posts = Post.objects.filter(account=case.account_id, pk__in=decision.posts).order_by("created_at", "pk")
        # Links and not quotations, so that the statement neither spreads the words nor uncovers them on the page.
        lines = [
            f"- {post.url or post.key}{f' ({_day(post.created_at)})' if post.created_at else ''}" for post in posts
        ]
        if gone := len(decision.posts) - len(lines):
            lines.append(f"- {gone} that we no longer hold")
        parts += [f"The rule: {decision.rule.text}", "\n".join(["The posts that broke it:", *lines])]
    origin = (
        "A computer model proposed that we look at your account. It decided nothing."
        if case.proposal_id
        else "A moderator opened this case. No computer model proposed it."
    )
    parts.append(
        f"{origin} {who} read your posts and decided. "
        "The decision is about those posts, not about what you believe or who you are."
    )
    if appeal and appeal.heard_at:
        result = "reversed it. It no longer applies" if appeal.result == Appeal.Result.REVERSED else "let it stand"
        parts.append(
            f"On {_day(appeal.heard_at)} a moderator who had no part in the decision heard your appeal and {result}."
        )
    if decision.lapses_on and decision.is_in_force:
        parts.append(
            f"It lapses on {_day(decision.lapses_on)}. To appeal, reply to this message. "
            "A moderator who had no part in the decision will hear you."
        )
    elif decision.lapses_on and decision.has_lapsed:
        parts.append(f"It lapsed on {_day(decision.lapses_on)}.")
    elif decision.status == Decision.Status.SUPERSEDED:
        parts.append("A later decision has replaced it.")
    return "\n\n".join(parts)


def _day(day: date) -> str:
    return format_date(day, "j F Y")
