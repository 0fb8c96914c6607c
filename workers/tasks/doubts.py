"""The search for doubtful finals: cross-validation, so that a tagger that has not learned a final predicts it."""

import json
import random
from collections.abc import Sequence

from django.db import transaction

from apps.core.errors import Refused
from apps.core.wording import counted, percent
from apps.corpus.models import Final
from apps.gazetteer.matching import Matcher
from apps.jobs import folders
from apps.jobs.running import Outcome, Run
from apps.quality.doubts import services
from apps.quality.doubts.services import Answered
from apps.questions.label_set import LabelSet
from apps.taggers import queries
from workers.nlp import contract
from workers.nlp.checkpoint import Checkpoint
from workers.nlp.classifier.splitting import find_clusters
from workers.tasks.predicting import ITEMS_PER_BATCH, without_unknown_labels
from workers.tasks.training import Trainer, fold_hints


def search(run: Run) -> Outcome:
    project, arguments = run.job.project, run.job.arguments
    recipe, count, confidence = arguments["recipe"], arguments["folds"], arguments["confidence"]
    finals = queries.training_finals(project, limit=None, seed=0)
    services.require_enough(recipe["tagger"], project, texts=len({final.item.text for final in finals}), folds=count)
    trainer, stratify = Trainer(run), not project.question.kind.marks_text
    folds = into_folds(finals, count, group=trainer.settings.get("group", ""), seed=trainer.seed, stratify=stratify)
    with trainer.checkpointed(finals) as checkpoint:
        answered, learns = _answer_folds(run, trainer, folds, checkpoint)
    with transaction.atomic():
        run.saved("It had already saved its search.")
        found = services.save_search(
            actor=run.job.actor, project=project, tagger=recipe["tagger"], answered=answered, confidence=confidence
        )
    details = [f"Checked in {count} folds." if learns else "This tagger learns from no final, so it was made once."]
    if found.checked:
        details.append(f"The tagger gave exactly the final on {percent(found.matching / found.checked)} of them.")
    if found.never_given:
        details.append(f"It never gave {', '.join(found.never_given)}, so that is not doubted on any final.")
    message = f"Of {counted(found.checked, 'final')}, {found.open_doubts:,} to look at again"
    return Outcome(f"{message}, at a score of {confidence:.2f} or more.", details)


def into_folds(
    finals: Sequence[Final], count: int, *, group: str, seed: int, stratify: bool = True
) -> list[list[Final]]:
    """Finals with the same text or group share a fold. With `stratify`, each answer is spread over all folds."""
    values = [final.item.meta.get(group) if group else None for final in finals]
    groups = [None if value in (None, "") else str(value) for value in values]
    clusters = find_clusters([final.item.text for final in finals], groups)
    if len(clusters) < count:
        together = f"the same text or the same “{group}”" if group else "the same text"
        raise Refused(
            f"Finals with {together} stay together, which leaves {counted(len(clusters), 'group')} for {count} folds. "
            "Choose fewer folds, or settle more items."
        )

    def stratum(cluster: list[int]) -> str:
        return json.dumps(finals[cluster[0]].answer) if stratify else ""

    random.Random(seed).shuffle(clusters)
    folds: list[list[Final]] = [[] for _ in range(count)]
    for cluster in sorted(clusters, key=lambda cluster: (stratum(cluster), -len(cluster))):
        min(folds, key=len).extend(finals[place] for place in cluster)
    return folds


def _answer_folds(
    run: Run, trainer: Trainer, folds: Sequence[Sequence[Final]], checkpoint: Checkpoint
) -> tuple[list[Answered], bool]:
    """Every final's answer, and whether the tagger learns from finals at all."""
    answered: list[Answered] = []
    for number in range(len(folds)):
        part, start = checkpoint.part(f"fold {number}"), len(answered)
        if saved := part.restore():
            answered += [Answered(final, *each) for final, each in zip(folds[number], saved["answers"], strict=True)]
            part.finish(saved)
            continue
        with folders.draft() as folder:
            others = sorted(_without(folds, number), key=lambda final: final.pk)
            trained = trainer.train_fold(_stage(number, folds), others, folder, part)
            tagger = trainer.load(folder)
            # One that has learned from no final can answer all the remaining folds.
            for held in [number] if trained.learned_from else range(number, len(folds)):
                hints = (
                    fold_hints(_without(folds, held), trained.types, run.job.project.question.key)
                    if trainer.tagger.weighs_hints
                    else None
                )
                message = f"{_stage(held, folds)}: checking its finals"
                answered += _answer(run, trainer, tagger, folds[held], hints, message)
            del tagger  # or two models would be in memory during the next training
        if not trained.learned_from:
            return answered, number > 0
        part.finish({"answers": [[each.answer, float(each.score)] for each in answered[start:]]})
    return answered, True


def _stage(number: int, folds: Sequence[object]) -> str:
    return f"Fold {number + 1} of {len(folds)}"


def _without(folds: Sequence[Sequence[Final]], held: int) -> list[Final]:
    return [final for number, fold in enumerate(folds) if number != held for final in fold]


def _answer(
    run: Run, trainer: Trainer, tagger: contract.Predictor, finals: Sequence[Final], hints: Matcher | None, message: str
) -> list[Answered]:
    labels, answered = LabelSet(run.job.project.question), []
    for start in range(0, len(finals), ITEMS_PER_BATCH):
        run.progress(start, len(finals), message)
        batch = finals[start : start + ITEMS_PER_BATCH]
        examples = trainer.examples([final.item for final in batch], hints)
        for final, scored in zip(batch, tagger.predict(examples), strict=True):
            if scored.score is None:
                raise Refused(f"The {run.job.arguments['recipe']['tagger']} tagger gives no score, so it cannot doubt.")
            answered.append(
                Answered(
                    final, without_unknown_labels(labels.question.kind.from_tagger(scored.answer), labels), scored.score
                )
            )
    return answered
