"""What a version has answered and a job has spent, read back from the rows."""

from django.db.models import Count

from apps.core.wording import counted
from apps.corpus.models import Item
from apps.corpus.queries import usable_finals
from apps.prompts.models import FrozenPrompt, Usage
from apps.prompts.services import method_of
from apps.splits.queries import by_keys
from apps.taggers import queries as taggers
from apps.taggers.models import Abstention, Prediction, Version


def answer_count(version: Version) -> int:
    return Prediction.objects.filter(version=version).count()


def abstentions(version: Version) -> dict[str, int]:
    """By reason, the commonest first."""
    counts = Abstention.objects.filter(version=version).values_list("reason").annotate(count=Count("*"))
    return dict(counts.order_by("-count", "reason"))


def spending(usage: Usage, *, has_failed: bool) -> str:
    if usage.calls:
        words = f"It made {counted(usage.calls, 'call')}, and used {counted(usage.tokens, 'token')}: "
        words += f"{usage.tokens_in:,} in and {usage.tokens_out:,} out."
    elif has_failed:  # a server may charge for a call that timed out
        words = "No call was answered, so no tokens are counted."
    else:
        words = "It used no tokens."
    if usage.unreported:
        words += f" The server gave no count for {counted(usage.unreported, 'call')}, so that part is an estimate."
    lost = f" Calls that were cut off may have used up to {usage.reserved:,} more." if usage.reserved else ""
    return words + lost


def rescore(frozen: FrozenPrompt, version: Version) -> None:
    """On the finals that it has answered, but for any whose text its prompt shows."""
    project = version.focused_project
    if not project.question.kind.makes_disputes:
        return
    shown = [item.text for item in by_keys(Item.objects.filter(project=project), frozen.parsed.item_keys)]
    finals = usable_finals(project).exclude(item__text__in=shown)
    pairs = finals.filter(item__predictions__version=version).values_list("answer", "item__predictions__answer")
    if scores := taggers.scores_of(project.question, pairs.iterator()):
        method = f"{method_of(frozen)} It is scored on the other finals that it had answered when a run last finished."
        if count := Abstention.objects.filter(version=version, item__in=finals.values("item")).count():
            method += f" The score leaves out {counted(count, 'final')} on which it abstained."
        Version.objects.filter(pk=version.pk).update(scores=scores, method=method)
