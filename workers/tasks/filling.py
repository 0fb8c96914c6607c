"""Giving every item an answer by which a version can be judged. See `apps.analysis.independence`."""

from collections.abc import Callable, Sequence

from django.db import transaction

from apps.analysis import independence
from apps.analysis.models import FilledAnswer
from apps.core.folds import FOLDS, fold_of
from apps.core.wording import counted
from apps.corpus.models import Final, Item
from apps.embeddings.queries import readable_items
from apps.formats.records import Answer
from apps.gazetteer.matching import Matcher
from apps.gazetteer.queries import has_gazetteer
from apps.jobs import folders
from apps.jobs.running import Outcome, Run
from apps.questions.label_set import LabelSet
from apps.splits.assignment import text_digest
from apps.splits.models import Holdout
from apps.splits.queries import tested_texts
from apps.taggers import catalogue, queries
from apps.taggers.models import Version
from apps.taggers.sources import Source
from workers.nlp import contract
from workers.tasks import embedding, predicting
from workers.tasks.training import Trainer, fold_hints


def fill(run: Run) -> Outcome:
    version = queries.versions(run.job.project).get(number=run.job.arguments["version"])
    if catalogue.named(version.tagger).embeds:
        embedded = counted(embedding.embed_remaining(run, version.base), "more item")
        return Outcome(f"{version} answered {embedded}. No pre-label was changed.")
    if not independence.needs_folds(version):
        # Out-of-fold answers from a time when the gazetteer had entries would hide the new ones.
        FilledAnswer.objects.filter(version=version, is_out_of_fold=True).delete()
        unasked = independence.independent_answers(Source(version.question, version.tagger, version)).unasked

        def tag(items: Sequence[Item]) -> list[Answer]:
            return [each.answer for each in predicting.predict(version, items, [()] * len(items))]

        _answer(run, version, sorted(unasked), tag, "Tagging", is_out_of_fold=False)
        return Outcome(f"{version} answered {counted(len(unasked), 'more item')}. No pre-label was changed.")
    _cross_fit(run, version)
    count = FilledAnswer.objects.filter(version=version, is_out_of_fold=True).count()
    return Outcome(
        f"{version} was cross-fitted in {FOLDS} folds on {counted(count, 'item')}. No pre-label was changed."
    )


def _cross_fit(run: Run, version: Version) -> None:
    done = set(FilledAnswer.objects.filter(version=version, job_number=run.job.pk).values_list("item", flat=True))
    due: list[list[int]] = [[] for _ in range(FOLDS)]
    for pk, text in readable_items(version.project).order_by("pk").values_list("pk", "text").iterator():
        if pk not in done:
            due[fold_of(text)].append(pk)
    trainer, tested = Trainer(run), tested_texts(version.project)
    finals = queries.training_finals(run.job.project, limit=None, seed=0)
    finals = [final for final in finals if text_digest(final.item.text) not in tested]
    # The verdict is on this version, so its stand-ins learn from no final that came after it.
    holdout = Holdout.objects.filter(job=version.job_id).first()
    keys = set(holdout.finals) if holdout else {final.item.key for final in finals if final.at <= version.created_at}
    learned = [final for final in finals if final.item.key in keys] if version.learned_from else []
    reads_hints = trainer.tagger.weighs_hints and has_gazetteer(run.job.project)
    types = set(version.labels_by_type.values())
    with trainer.checkpointed(learned) as checkpoint:
        for fold, ids in enumerate(due):
            if not ids:
                continue
            stage = f"Fold {fold + 1} of {FOLDS}"
            hints = fold_hints(_outside(fold, finals), types, version.question.key) if reads_hints else None
            with folders.draft() as folder:
                if version.learned_from:
                    trainer.train_fold(stage, _outside(fold, learned), folder, checkpoint.part(f"fold {fold}"))
                tagger = trainer.load(folder) if version.learned_from else predicting.loaded(version.key)
                tag = _tagging(version, trainer, tagger, hints)
                _answer(run, version, ids, tag, f"{stage}: tagging its items", is_out_of_fold=True)
                del tagger, tag  # or two models would be in memory during the next training


def _outside(fold: int, finals: Sequence[Final]) -> list[Final]:
    return [final for final in finals if fold_of(final.item.text) != fold]


Tag = Callable[[Sequence[Item]], list[Answer]]


def _tagging(version: Version, trainer: Trainer, tagger: contract.Predictor, hints: Matcher | None) -> Tag:
    labels = LabelSet(version.question)

    def tag(items: Sequence[Item]) -> list[Answer]:
        made = tagger.predict(trainer.examples(items, hints))
        return [predicting.cleaned_answer(version, *each, labels) for each in zip(items, made, strict=True)]

    return tag


def _answer(run: Run, version: Version, ids: Sequence[int], tag: Tag, message: str, *, is_out_of_fold: bool) -> None:
    for start in range(0, len(ids), predicting.ITEMS_PER_BATCH):
        run.progress(start, len(ids), message)
        items = list(Item.objects.filter(pk__in=ids[start : start + predicting.ITEMS_PER_BATCH]))
        made = dict(zip((item.pk for item in items), tag(items), strict=True))
        with transaction.atomic():
            run.confirm()
            independence.save_filled(job=run.job, version=version, answers=made, is_out_of_fold=is_out_of_fold)
