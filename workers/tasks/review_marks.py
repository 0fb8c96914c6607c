"""Running a review project's models, old ones too, on the posts that two moderators agree on."""

from collections.abc import Sequence

from django.db import transaction

from apps.core.wording import counted
from apps.corpus.models import Item
from apps.jobs.running import Outcome, Run
from apps.review.marks import errors, learning, queries
from apps.review.marks.learning import Model
from apps.review.models import Setup
from apps.taggers.lessons import NEGATIVE
from apps.taggers.models import Version
from workers.nlp.contract import ModelError
from workers.tasks import predicting, review_proposing

POSTS_PER_CHUNK = 64


def check(run: Run) -> Outcome:
    project = run.job.project
    if not (agreed := len(queries.lessons(project))):
        return Outcome("There is no post yet that two moderators have marked or ticked alike.")
    models = errors.all_models(project)
    failures = check_models(run, models)
    return Outcome(f"Checked {counted(len(models) - len(failures), 'model')} on {counted(agreed, 'post')}.", failures)


def check_models(run: Run, models: Sequence[Model]) -> list[str]:
    """Return a sentence for each that could not be run. An old one's base model may be gone, which stops no other."""
    project, failures = run.job.project, []
    for model, lessons in errors.unchecked(project, models):
        try:
            for done in range(0, len(lessons), POSTS_PER_CHUNK):
                run.progress(done, len(lessons), f"Checking {model} on the agreed posts")
                chunk = lessons[done : done + POSTS_PER_CHUNK]
                flags = _flags(model, [each.text for each in chunk])
                with transaction.atomic():
                    Setup.lock(project)
                    run.confirm()
                    learning.save_flags(model, dict(zip(chunk, flags, strict=True)))
        except ModelError as error:
            failures.append(f"Could not check {model}. {error}")
    return failures


def _flags(model: Model, texts: list[str]) -> list[bool]:
    if not isinstance(model, Version):
        return review_proposing.flags(model, texts)
    items = [Item(project=model.project, text=text) for text in texts]
    return [each.answer[model.question.key] != NEGATIVE for each in predicting.predict(model, items, [()] * len(items))]
