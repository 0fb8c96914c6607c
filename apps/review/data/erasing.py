"""Removing all that is held about one account."""

import json
import re
from collections.abc import Collection
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Min, QuerySet
from django.utils import timezone

from apps.adjudication.models import Comment, Ruling
from apps.annotation import standing
from apps.annotation.models import Annotation, Flag, Lease, Rework
from apps.corpus import searching
from apps.corpus.models import Final, Item
from apps.formats.social.rows import fold
from apps.jobs import folders
from apps.projects import audit, markdown
from apps.projects.errors import Refused
from apps.projects.models import Event, GuidelinesRevision, Project, Role, User
from apps.quality.models import Doubt, OutOfFold
from apps.review.access import require_review
from apps.review.data.directory import digest, lock
from apps.review.data.expiry import drop_topic_samples
from apps.review.data.importing import discard_uploads
from apps.review.models import Account, AccountModel, Case, Erasure, Follow, Post, Proposal, SampledPost, TopicModel
from apps.review.models.pipeline import REGRESSION_FILE
from apps.taggers.models import Prediction, Version

ERASED = "[erased]"
_DISTINCTIVE = 20  # characters; a shorter text may be in the guidelines by chance


@transaction.atomic
def erase_account(*, actor: User, project: Project, account: Account) -> None:
    """A standing mute or block goes too, with no removal in the export: the caller warns of that."""
    require_review(actor, project, Role.MODERATOR, Role.MANAGER)
    lock(project)
    # A case's steps lock this row, so a decision comes either before the erasure or not at all.
    if not (current := Account.objects.select_for_update(no_key=True).filter(project=project, pk=account.pk).first()):
        raise Refused("This project has no such account. It may have been erased already.")
    names = {spelling for name in (current.key, current.handle) if name for spelling in (name, fold(name))}
    followers = Follow.objects.filter(account__project=project, target__in=names)
    posts = Post.objects.filter(account=current)

    _mark_models(project, current, followers)
    Account.objects.filter(pk__in=followers.values("account")).update(needs_scoring=True)
    followers.delete()
    _unname_in_evidence(project, names)
    drop_topic_samples(project, set(posts.values_list("pk", flat=True)))
    for field in ("key", "url"):
        replies = Post.objects.filter(project=project, replies_to__in=posts.exclude(**{field: ""}).values(field))
        replies.update(replies_to="")
    # A Bluesky address holds its author's id, and the post replied to may never have been imported.
    Post.objects.filter(project=project, replies_to__contains=f"/profile/{current.key}/").update(replies_to="")
    links = SampledPost.objects.filter(account=current)
    for rhetoric in Project.objects.filter(pk__in=links.values("item__project")):
        _erase_items(actor, rhetoric, standing.lock(rhetoric, list(links.values_list("item", flat=True))))
    _strip_events(project, current)

    erasures = [Erasure(project=project, digest=each) for each in {digest(project, name) for name in names}]
    Erasure.objects.bulk_create(erasures, ignore_conflicts=True)
    current.delete()
    audit.record(actor, project, "account.erased")
    _unname_in_models(project, names)
    # The file of a failed import may hold its posts.
    transaction.on_commit(lambda: discard_uploads(project=project, before=timezone.now()))


def _mark_models(project: Project, account: Account, followers: QuerySet[Follow]) -> None:
    """Alike for every list, so that the marks do not say which one it was on."""
    trained = account.split == Account.Split.TRAIN
    if trained:
        TopicModel.objects.filter(project=project).update(saw_erased=True)
    # Being followed by a training account can have made its name a feature.
    if trained or followers.filter(account__split=Account.Split.TRAIN).exists():
        AccountModel.objects.filter(project=project).update(saw_erased=True)


def _unname_in_evidence(project: Project, names: Collection[str]) -> None:
    """The weight stays, so that the contributions still add up to the score."""
    folded = {fold(name) for name in names}
    for pk, evidence in list(Proposal.objects.filter(project=project).values_list("pk", "evidence")):
        naming = [each for each in evidence.get("contributions", []) if fold(each.get("account") or "") in folded]
        for contribution in naming:
            contribution.update(account=None, words="Whether it follows an account that has since been erased")
        if naming:
            Proposal.objects.filter(pk=pk).update(evidence=evidence)


def _unname_in_models(project: Project, names: Collection[str]) -> None:
    """A much followed account is a feature by name. Its weight stays, and no follow matches it any more."""
    folded = {fold(name) for name in names}
    for model in AccountModel.objects.filter(project=project):
        if not default_storage.exists(name := f"{model.stored_as}/{REGRESSION_FILE}"):
            continue
        with default_storage.open(name) as file:
            saved = json.load(file)
        targets = (saved.get("combined") or {}).get("targets", [])
        if any(fold(target) in folded for target in targets):
            targets[:] = [ERASED if fold(target) in folded else target for target in targets]
            with folders.draft() as folder:
                (folder / REGRESSION_FILE).write_text(json.dumps(saved), encoding="utf-8")
                folders.put(name, folder / REGRESSION_FILE)


def _erase_items(actor: User, rhetoric: Project, items: list[Item]) -> None:
    """People's labels stay. The items are discarded, so that nobody is served them and no tagger learns them."""
    _mark_taggers(rhetoric, items)
    _unquote_guidelines(rhetoric, [item.text for item in items])
    for model in (Comment, Flag, Prediction, Rework, Doubt, OutOfFold):
        model.objects.filter(item__in=items).delete()
    Ruling.objects.filter(item__in=items).update(note="")
    Lease.objects.filter(item__in=items, state=Lease.State.HELD).update(state=Lease.State.LAPSED, draft=None)
    searching.ITEMS.forget([item.pk for item in items if item.text != ERASED])
    Item.objects.filter(pk__in=[item.pk for item in items]).update(text=ERASED, meta={})
    for item in items:
        item.state = Item.State.DISCARDED
        audit.record(actor, rhetoric, "item.erased", item_id=item.pk)
    standing.refresh(rhetoric, items, answers_changed=True)


def _mark_taggers(rhetoric: Project, items: list[Item]) -> None:
    """Every version since the first answer, because a final that was learned may have been reopened since."""
    answers: list[QuerySet[Any]] = [model.objects.filter(item__in=items) for model in (Final, Annotation, Ruling)]
    versions = Version.objects.filter(project=rhetoric)
    if any(each.filter(at__isnull=True).exists() for each in answers):
        versions.update(saw_erased=True)
    elif times := [at for each in answers if (at := each.aggregate(first=Min("at"))["first"])]:
        versions.filter(created_at__gte=min(times)).update(saw_erased=True)


def _unquote_guidelines(rhetoric: Project, texts: list[str]) -> None:
    """An adjudicator may have made an item an example, and revisions and the log keep earlier guidelines."""
    quotes = "|".join(re.escape(markdown.literal(text).strip()) for text in texts)
    # The line under an example holds the label and a note, which may quote the text again.
    example = re.compile(rf"> “ ?(?:{quotes}) ?”(?:\s+\*\*[^\r\n]*)?")
    pasted = sorted((text.strip() for text in texts if len(text) >= _DISTINCTIVE), key=len, reverse=True)

    def unquoted(guidelines: str) -> str:
        guidelines = example.sub(f"> {ERASED}", guidelines)
        for text in pasted:
            guidelines = guidelines.replace(text, ERASED)
        return guidelines

    guidelines = Project.objects.select_for_update(no_key=True).get(pk=rhetoric.pk).guidelines
    Project.objects.filter(pk=rhetoric.pk).update(guidelines=unquoted(guidelines))
    revisions = GuidelinesRevision.objects.filter(project=rhetoric)
    for pk, text, summary in list(revisions.values_list("pk", "text", "summary")):
        if (unquoted(text), unquoted(summary)) != (text, summary):
            revisions.filter(pk=pk).update(text=unquoted(text), summary=unquoted(summary))
    for event in Event.objects.filter(project=rhetoric, action="guidelines.changed", data__has_key="before"):
        Event.objects.filter(pk=event.pk).update(data={"before": unquoted(event.data["before"])})


def _strip_events(project: Project, account: Account) -> None:
    """Who did what and when stays, with the row numbers that tie the events together."""
    cases = set(Case.objects.filter(account=account).values_list("pk", flat=True))
    events = Event.objects.filter(project=project, data__has_any_keys=["account", "case"])
    for pk, data in list(events.values_list("pk", "data")):
        if data.get("account") in (account.pk, account.key) or data.get("case") in cases:
            Event.objects.filter(pk=pk).update(data={key: each for key, each in data.items() if type(each) is int})
