"""One refit of the learner: a new version, and fresh pre-labels and order for the items that are served next.

The rest of a large project waits until labelling pauses, so that a refit's work does not grow with the project.
"""

import time
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from apps.audit import services as audit
from apps.core.wording import counted
from apps.corpus.models import Item
from apps.embeddings import refitting
from apps.embeddings.queries import encoder_of, learner_scores, not_embedded
from apps.jobs.running import Outcome, Run
from apps.quality.serving import ranking
from apps.taggers import catalogue, queries, services, showing
from apps.taggers.models import Prediction, Version
from workers.tasks import embedding, predicting, tagging

NEXT_ITEMS = 500  # of each kind that is served: unread, read once, in dispute


def refit(run: Run) -> Outcome:
    began, project = time.monotonic(), run.job.project
    version = queries.versions(project).filter(is_refitted=True).first()
    if not version:
        return Outcome("Refitting has been stopped.")
    run.job.arguments["recipe"] = {"tagger": version.tagger, "base": version.base, "settings": version.settings}
    finals = queries.training_finals(project, limit=catalogue.named(version.tagger).max_finals, seed=version.seed)
    if version.job_id != run.job.pk and queries.fingerprint(finals) != version.fingerprint:
        with audit.unrecorded():
            version = tagging.train_version(run, finals, activate=True)
        refitting.record_refit(version)
    with audit.unrecorded():
        _order(run, version, first=NEXT_ITEMS)
        done = _prelabel(run, version, _served_next(version))
        superseded = refitting.superseded(version)
        theirs = Prediction.objects.filter(version__in=superseded).values("item")
        done += _prelabel(run, version, _ids(queries.to_prelabel(project).filter(pk__in=theirs)))
        refitting.delete_superseded(job=run.job, active=version, versions=superseded)
        seconds = time.monotonic() - began
        if run.job.arguments["is_whole"] or _is_nearly_done(version):
            done += _catch_up(run, version)
            has_more = refitting.news(project) != run.job.arguments["news"]
        else:
            has_more = True
    run.confirm(result={"seconds": seconds, "has_more": has_more})
    rest = " The others follow once labelling pauses." if has_more else ""
    learned = counted(version.learned_from, "final")
    return Outcome(f"{version} learned from {learned}, and tagged {counted(done, 'item')}.{rest}")


def _ids(items: QuerySet[Item], most: int | None = None) -> list[int]:
    return list(items.values_list("pk", flat=True)[:most])


def _served_next(version: Version) -> list[int]:
    items = Item.objects.filter(project=version.project)
    queues = [items.filter(turn=turn).order_by("rank", "pk") for turn in Item.Turn.values]
    queues += [items.filter(state=Item.State.DISPUTE).order_by("pk"), items.filter(is_gold=True).order_by("pk")]
    return [pk for queue in queues for pk in _ids(queue, NEXT_ITEMS)]


def _unanswered(version: Version) -> QuerySet[Item]:
    return queries.unanswered(version, queries.to_prelabel(version.project))


def _unembedded(version: Version) -> QuerySet[Item]:
    return not_embedded(version.project, encoder_of(version.project, version.base))


def _is_nearly_done(version: Version) -> bool:
    return all(len(_ids(items, NEXT_ITEMS)) < NEXT_ITEMS for items in (_unanswered(version), _unembedded(version)))


def _catch_up(run: Run, version: Version) -> int:
    """It gives way as soon as there is something new to learn."""
    project, done, size = run.job.project, 0, NEXT_ITEMS
    ids = sorted({*_ids(_unanswered(version)), *_ids(_unembedded(version))})
    for start in range(0, len(ids), size):
        if start and refitting.news(project) != run.job.arguments["news"]:
            return done
        run.progress(start, len(ids), "Bringing the other items up to date")
        batch = ids[start : start + size]
        embedding.embeddings_of(project, version.base, list(Item.objects.filter(pk__in=batch).exclude(text="")))
        done += _prelabel(run, version, batch)
    _order(run, version)
    return done


def _others_prelabels(version: Version) -> QuerySet[Prediction]:
    return Prediction.objects.prelabels(version.question).exclude(line=version.line)


def _prelabel(run: Run, version: Version, ids: Sequence[int]) -> int:
    """Another tagger's pre-label stays: a manager ran or imported it, and nobody asked for this."""
    done = 0
    for start in range(0, len(ids), predicting.ITEMS_PER_BATCH):
        batch = Item.objects.filter(pk__in=ids[start : start + predicting.ITEMS_PER_BATCH])
        due = batch.filter(Exists(_unanswered(version).filter(pk=OuterRef("pk"))))
        if not (items := list(due)):
            continue
        made = predicting.predict(version, items, [()] * len(items))
        with transaction.atomic():
            run.confirm()
            taken = set(_others_prelabels(version).filter(item__in=items).values_list("item", flat=True))
            for take_over in (True, False):
                if part := [each for each in made if (each.item_id not in taken) == take_over]:
                    services.save_predictions(
                        actor=run.job.actor, version=version, predictions=part, take_over=take_over
                    )
        done += len(made)
    return done


def _order(run: Run, version: Version, first: int | None = None) -> None:
    """By its scores on all the unread items, though most of their stored pre-labels are an earlier version's."""
    project = run.job.project
    is_shown = showing.choice_of(version.question).allows(version.tagger, version.line)
    if project.serves_uncertain and is_shown and ranking.ordering_question(project) == version.question:
        scores = learner_scores(version)
        for item in _others_prelabels(version).values_list("item", flat=True).iterator():
            scores.pop(item, None)
        ranking.rank_items(actor=run.job.actor, project=project, progress=run.progress, fresher=scores, first=first)
