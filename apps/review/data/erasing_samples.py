"""Erasing the posts of one account that were sampled for annotation."""

import re
from typing import Any

from django.db.models import Min, QuerySet

from apps.adjudication.models import Comment, Ruling, RulingDraft
from apps.analysis.models import FilledAnswer
from apps.annotation import standing
from apps.annotation.models import Annotation, Flag, Lease, Retest, Rework
from apps.archiving.scrubbing import ERASED
from apps.audit import services as audit
from apps.audit.models import Event
from apps.core import markdown
from apps.core.db import searching
from apps.corpus.models import Final, Item
from apps.embeddings.models import Embedding
from apps.exchange.models import FormerValues, MarkedItem, SetAsideAnnotation, SetAsideRetest
from apps.people.models import User
from apps.projects.models import GuidelinesRevision, Project
from apps.prompts.models import Reply
from apps.quality.models import Doubt, OutOfFold
from apps.review.models import Account, SampledPost
from apps.taggers.catalogue import LLM
from apps.taggers.models import Abstention, FormerPrediction, Prediction, Version

_DISTINCTIVE = 20  # characters; a shorter text may be in the guidelines by chance


def erase_samples(actor: User, account: Account) -> None:
    links = SampledPost.objects.filter(account=account)
    for rhetoric in Project.objects.filter(pk__in=links.values("item__project")):
        _erase_items(actor, rhetoric, standing.lock(rhetoric, list(links.values_list("item", flat=True))))


def _erase_items(actor: User, rhetoric: Project, items: list[Item]) -> None:
    """People's labels stay. The items are discarded, so that nobody is served them and no tagger learns them."""
    _mark_taggers(rhetoric, items)
    _redact_guidelines(rhetoric, [item.text for item in items])
    by_taggers = (Prediction, FormerPrediction, Abstention, Reply, Doubt, OutOfFold, FilledAnswer, Embedding)
    for model in (Comment, Flag, FormerValues, Rework, RulingDraft, *by_taggers):
        model.objects.filter(item__in=items).delete()
    Ruling.objects.filter(item__in=items).update(note="")
    _erase_free_text(rhetoric, items)
    Lease.objects.filter(item__in=items, state=Lease.State.HELD).update(state=Lease.State.LAPSED, draft=None)
    searching.ITEMS.forget([item.pk for item in items if item.text != ERASED])
    Item.objects.filter(pk__in=[item.pk for item in items]).update(text=ERASED, meta={})
    for item in items:
        item.state = Item.State.DISCARDED
        audit.record(actor, rhetoric, "item.erased", item_id=item.pk)
    standing.refresh(rhetoric, items, answers_changed=True)


def _erase_free_text(rhetoric: Project, items: list[Item]) -> None:
    """It may quote the post. The finals need nothing here: they go when their items are discarded."""
    keys = {question.key for question in rhetoric.question_list if not question.kind.makes_disputes}
    places: list[tuple[Any, str]] = [(Ruling, "replaced"), (Ruling, "answer"), (Lease, "draft"), (Lease, "prelabel")]
    readings = (Annotation, Retest, SetAsideAnnotation, SetAsideRetest)
    places += [(MarkedItem, "final"), *((model, field) for model in readings for field in ("answer", "prelabel"))]
    for model, field in places if keys else ():
        for pk, answer in list(model.objects.filter(item__in=items).values_list("pk", field)):
            if written := keys.intersection(answer or ()):
                model.objects.filter(pk=pk).update(**{field: answer | dict.fromkeys(written, ERASED)})


def _mark_taggers(rhetoric: Project, items: list[Item]) -> None:
    """Mark every version trained since the first answer: a final that it learned may have been reopened since."""
    answers: list[QuerySet[Any]] = [model.objects.filter(item__in=items) for model in (Final, Annotation, Ruling)]
    versions = Version.objects.filter(project=rhetoric).exclude(tagger=LLM.name)  # no prompt shows a sampled post
    if any(each.filter(at__isnull=True).exists() for each in answers):
        versions.update(saw_erased=True)
    elif times := [at for each in answers if (at := each.aggregate(first=Min("at"))["first"])]:
        versions.filter(created_at__gte=min(times)).update(saw_erased=True)


def _redact_guidelines(rhetoric: Project, texts: list[str]) -> None:
    """An adjudicator may have made an item an example, and revisions and the log keep earlier guidelines."""
    quotes = "|".join(re.escape(markdown.literal(text).strip()) for text in texts)
    # The line under an example holds the label and a note, which may quote the text again.
    example = re.compile(rf"> “ ?(?:{quotes}) ?”(?:\s+\*\*[^\r\n]*)?")
    pasted = sorted((text.strip() for text in texts if len(text) >= _DISTINCTIVE), key=len, reverse=True)

    def redacted(guidelines: str) -> str:
        guidelines = example.sub(f"> {ERASED}", guidelines)
        for text in pasted:
            guidelines = guidelines.replace(text, ERASED)
        return guidelines

    guidelines = Project.objects.select_for_update(no_key=True).get(pk=rhetoric.pk).guidelines
    Project.objects.filter(pk=rhetoric.pk).update(guidelines=redacted(guidelines))
    revisions = GuidelinesRevision.objects.filter(project=rhetoric)
    for pk, text, summary in list(revisions.values_list("pk", "text", "summary")):
        if (redacted(text), redacted(summary)) != (text, summary):
            revisions.filter(pk=pk).update(text=redacted(text), summary=redacted(summary))
    for event in Event.objects.filter(project=rhetoric, action="guidelines.changed", data__has_key="before"):
        Event.objects.filter(pk=event.pk).update(data={"before": redacted(event.data["before"])})
