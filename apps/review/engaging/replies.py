"""The replies that a team wrote for its rules and for the categories of rhetoric, and which of them fit a case."""

from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.projects.presets import PRESETS, Task
from apps.review.access import require_review
from apps.review.cases import queries
from apps.review.engaging.rewording import latest_wordings
from apps.review.engaging.services import checked_text
from apps.review.models import Decision, Reply, Rule, Setup

_NO_RHETORIC = "none"


@dataclass(frozen=True)
class Categories:
    """The labels of the linked rhetoric project, or else those that such a project begins with."""

    offered: list[str]
    renamed: dict[str, str]  # by former name; a merged label's name is one too

    @classmethod
    def of(cls, project: Project) -> "Categories":
        setup = Setup.objects.filter(project=project).select_related("rhetoric").first()
        if not (rhetoric := setup and setup.rhetoric):
            return cls([label.name for label in PRESETS[Task.RHETORIC].labels if label.name != _NO_RHETORIC], {})
        question = rhetoric.about(rhetoric.preset.kind).question
        none = question.current_names.get(_NO_RHETORIC, _NO_RHETORIC)
        names = [label.name for label in question.offered_labels if label.name != none and not label.set_apart]
        return cls(names, question.current_names)

    def current(self, name: str) -> str:
        return name if name in self.offered else self.renamed.get(name, name)


@dataclass(frozen=True)
class ShownReply:
    """A reply with its rule and category as they are called today."""

    reply: Reply
    rule: Rule | None
    category: str

    @property
    def earlier_wording(self) -> Rule | None:
        return self.reply.rule if self.reply.rule != self.rule else None


def all_replies(project: Project) -> list[ShownReply]:
    categories, latest = Categories.of(project), latest_wordings(project)
    rules = Rule.objects.filter(project=project).in_bulk()
    return [
        ShownReply(
            reply,
            rules[latest.get(reply.rule_id, reply.rule_id)] if reply.rule_id else None,
            categories.current(reply.category),
        )
        for reply in Reply.objects.filter(project=project).select_related("rule", "author").order_by("pk")
    ]


def fitting(decision: Decision) -> list[ShownReply]:
    """The closest fit first. Where no model gave the cited posts a category, the moderator chooses among them all."""
    case, categories = decision.case, Categories.of(decision.case.project)
    guesses = case.proposal.evidence.get("posts", []) if case.proposal else []
    guessed = {categories.current(each.get("category") or "") for each in guesses if each["post"] in decision.posts}
    guessed &= set(categories.offered)
    rule = latest_wordings(case.project).get(decision.rule_id or 0, decision.rule_id)
    found = [
        each
        for each in all_replies(case.project)
        if (not each.rule or each.rule.pk == rule) and (not guessed or each.category in {"", *guessed})
    ]
    return sorted(found, key=lambda each: (not each.rule, bool(each.category) != bool(guessed)))


@transaction.atomic
def save_reply(
    *,
    actor: User,
    project: Project,
    text: str,
    rule_id: int | None = None,
    category: str = "",
    reply_id: int | None = None,
    revision: int | None = None,
) -> Reply:
    """A new one, unless `reply_id` and the `revision` that the page showed are given."""
    require_review(actor, project, Role.MODERATOR, Role.MANAGER)
    reply = Reply(project=project)
    if reply_id is not None:
        if not (found := Reply.objects.select_for_update().filter(project=project, pk=reply_id).first()):
            raise Refused("This reply has been deleted. Copy your text, reload the page, and add it as a new one.")
        reply = found
    text, categories = checked_text(text, if_empty="Write the reply."), Categories.of(project)
    category = categories.current(category)
    # A reply may keep a rule or a category that has been retired, for the cases that still cite it.
    kept_rule = latest_wordings(project).get(reply.rule_id or 0, reply.rule_id)
    if rule_id not in (None, kept_rule) and not queries.rules(project).filter(pk=rule_id).exists():
        raise Refused("That rule has been changed or retired. Copy your text, reload the page, and choose again.")
    if category not in ("", categories.current(reply.category), *categories.offered):
        raise Refused(f"There is no category “{category}”. Choose from: {', '.join(categories.offered)}.")
    if reply.pk:
        if (reply.rule_id, categories.current(reply.category), reply.text) == (rule_id, category, text):
            return reply
        if revision != reply.revision:
            raise Refused(f"{reply.author} has changed this reply since you opened it. Copy your text, and reload.")
        reply.revision += 1
    reply.rule_id, reply.category, reply.text, reply.author, reply.at = rule_id, category, text, actor, timezone.now()
    reply.save()
    audit.record(actor, project, "reply.saved", reply=reply.pk)
    return reply


@transaction.atomic
def delete_reply(*, actor: User, project: Project, reply_id: int, revision: int | None) -> None:
    require_review(actor, project, Role.MODERATOR, Role.MANAGER)
    if not (reply := Reply.objects.select_for_update().filter(project=project, pk=reply_id).first()):
        return
    if revision != reply.revision:
        raise Refused(f"{reply.author} has changed this reply since you opened it. Reload the page and read it first.")
    reply.delete()
    audit.record(actor, project, "reply.deleted", reply=reply_id)
