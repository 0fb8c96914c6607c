"""How many tokens a run will take."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass

from apps.core.wording import counted
from apps.prompts import ledger, selection
from apps.prompts.messages import Request
from apps.prompts.models import FrozenPrompt, Reply, Setup
from apps.prompts.options import Options
from apps.prompts.replies import Abstained
from apps.questions.models import Question
from apps.taggers.models import Version

_ITEMS_MEASURED = 300
_FRAMING = 100  # tokens that a chat template may add to a request


@dataclass(frozen=True)
class Estimate:
    question: Question
    items: int
    calls: int  # fewer than the items, where texts repeat or replies are stored
    tokens_in: int
    most_tokens_out: int
    is_sampled: bool
    awaits_earlier: bool  # the question is conditional, and every item is counted since earlier answers are to come
    left_out: list[str]

    def __str__(self) -> str:
        about = f" for “{self.question.key}”" if self.question.project.has_several_questions else ""
        if not self.items:
            return f"No item is left to ask about{about}, so a run takes no tokens."
        items = f"{'up to ' * self.awaits_earlier}{counted(self.items, 'item')}"
        if not self.calls and not self.is_sampled:
            return f"Estimate{about}: {items} and no tokens, since the replies are stored."
        return (
            f"Estimate{about}: {items}, in {'about ' * self.is_sampled}{counted(self.calls, 'call')}. They take about "
            f"{_rounded(self.tokens_in):,} tokens in, judged by the length of the texts, and at most "
            f"{self.most_tokens_out:,} out."
        )


def _rounded(count: int) -> int:
    return round(count, 2 - len(str(count)))


def most_tokens(request: Request) -> int:
    """What a cap sets aside for a call. No tokenizer makes more tokens than a text has bytes."""
    sent = json.dumps([request.messages, request.schema], ensure_ascii=False)
    return len(sent.encode(errors="replace")) + _FRAMING + request.max_tokens


def version_with(setup: Setup, question: Question) -> Version | None:
    candidates = FrozenPrompt.objects.filter(version__question=question, base=setup.base).select_related("version")
    return next((each.version for each in candidates.order_by("-pk") if each.stamp == setup.stamp), None)


def estimate(setups: Sequence[tuple[Question, Setup]], options: Options) -> list[Estimate]:
    found: dict[str, Estimate] = {}
    for question, setup in setups:
        awaits_earlier = any(found[key].items for key in question.when if key in found)
        found[question.key] = _estimate(question, setup, options, awaits_earlier)
    return list(found.values())


def _estimate(question: Question, setup: Setup, options: Options, awaits_earlier: bool) -> Estimate:
    due = selection.due(question, setup, version_with(setup, question), options, assume_applies=awaits_earlier)
    measured = [item.pk for item in due.items[:: max(1, math.ceil(len(due.items) / _ITEMS_MEASURED))]]
    requests = {}
    for item in selection.load(question, measured):
        request, digest = ledger.request_of(setup, question, item)
        requests[digest] = item, request
    for reply in Reply.objects.filter(project=question.project_id, digest__in=list(requests), awaited_at=None):
        item = requests[reply.digest][0]
        if not (options.asks_again and isinstance(ledger.read(reply, setup, question, item), Abstained)):
            del requests[reply.digest]
    scale = len(due.items) / max(1, len(measured))
    return Estimate(
        question,
        items=len(due.items),
        calls=round(scale * len(requests)),
        tokens_in=round(scale * sum(request.estimated_tokens for _, request in requests.values())),
        most_tokens_out=round(scale * sum(request.max_tokens for _, request in requests.values())),
        is_sampled=scale > 1,
        awaits_earlier=awaits_earlier,
        left_out=due.left_out_lines(),
    )
