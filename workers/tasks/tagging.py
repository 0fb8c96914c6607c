import shutil
import uuid
from collections.abc import Sequence
from functools import lru_cache
from importlib import import_module

from django.conf import settings

from apps.corpus import answers
from apps.corpus.models import Final, Item
from apps.corpus.queries import in_chunks
from apps.formats.records import Answer
from apps.jobs.running import Outcome, Run
from apps.projects.labels import LabelSet
from apps.projects.templatetags.figures import counted
from apps.taggers import catalogue, queries, services
from apps.taggers.models import Prediction, Version
from workers.nlp import contract

_ITEMS_PER_BATCH = 128


def train(run: Run) -> Outcome:
    version = _made_by(run) or _train(run, _finals(run), activate=True)
    learned = f"learned from {counted(version.learned_from, 'final')}" if version.learned_from else "used no finals"
    message = f"{version} {learned}, and is the active tagger."
    if version.scores:
        message += f" Accuracy {version.scores['accuracy']:.1%} on {counted(version.scores['n'], 'held-out final')}."
    if run.job.arguments["then_prelabel"]:
        message += f" {_prelabel(run, version)}"
    return Outcome(message)


def prelabel(run: Run) -> Outcome:
    return Outcome(_prelabel(run, _made_by(run) or _version_for(run)))


def _made_by(run: Run) -> Version | None:
    return Version.objects.filter(job=run.job).first()


def _tagger(run: Run) -> catalogue.Tagger:
    return catalogue.find(run.job.project.task, run.job.arguments["recipe"]["tagger"])


def _finals(run: Run) -> list[Final]:
    seed = run.job.arguments["recipe"]["settings"]["seed"]
    return queries.training_finals(run.job.project, limit=_tagger(run).max_finals, seed=seed)


def _version_for(run: Run) -> Version:
    """A version of the job's recipe, made now if there is none, or if it refits and the finals have changed."""
    recipe = run.job.arguments["recipe"]
    candidates = queries.versions(run.job.project).filter(tagger=recipe["tagger"], base=recipe["base"])
    matching = [version for version in candidates if version.settings == recipe["settings"]]
    if not matching:
        return _train(run, _finals(run), activate=False)
    version = next((each for each in matching if each.is_active), matching[0])
    # An older version is active only because someone rolled back to it, and then it stays as it is.
    if _tagger(run).refits and version is matching[0]:
        finals = _finals(run)
        if queries.fingerprint(finals) != version.fingerprint:
            return _train(run, finals, activate=version.is_active)
    return version


def _example(item: Item, answer: Answer | None = None) -> contract.Example:
    return contract.Example(item.text, item.mention, answer)


def _spec(version: Version) -> contract.Version:
    own_settings = {key: value for key, value in version.settings.items() if key != "seed"}
    return contract.Version(version.base, own_settings, version.folder)


def _train(run: Run, finals: Sequence[Final], *, activate: bool) -> Version:
    project, recipe = run.job.project, run.job.arguments["recipe"]
    version = Version(project=project, job=run.job, key=uuid.uuid4(), seed=recipe["settings"]["seed"], **recipe)
    cache = settings.HOME / "cache"
    cache.mkdir(exist_ok=True)
    version.folder.mkdir(parents=True)
    try:
        run.progress(0, 0, f"Loading {version.base}, which is downloaded on first use")
        trained = import_module(_tagger(run).module).train(
            contract.Training(
                version=_spec(version),
                seed=version.seed,
                labels=queries.trained_labels(project),
                finals=[_example(final.item, final.answer) for final in finals],
                cache=cache,
                progress=run.progress,
            )
        )
        version.fingerprint = queries.fingerprint(finals)
        version.method, version.learned_from = trained.method, trained.learned_from
        version.scores = queries.scores_of(project, trained.held_out)
        run.confirm()
        services.add_version(actor=run.job.actor, version=version, activate=activate)
    except BaseException:
        shutil.rmtree(version.folder, ignore_errors=True)
        raise
    return version


@lru_cache(maxsize=2)
def _loaded(key: uuid.UUID) -> contract.Tagger:
    version = Version.objects.get(key=key)
    return import_module(catalogue.find(version.project.task, version.tagger).module).load(_spec(version))


def _prelabel(run: Run, version: Version) -> str:
    awaiting, labels = queries.awaiting_prelabel(version), LabelSet(version.project)
    total, done = awaiting.count(), 0
    for items in in_chunks(awaiting, _ITEMS_PER_BATCH):
        run.progress(done, max(total, done), "Pre-labelling")
        guesses = _loaded(version.key).predict([_example(item) for item in items])
        predictions = [
            Prediction(item=item, answer=answers.clean(guess.answer, text=item.text, labels=labels), score=guess.score)
            for item, guess in zip(items, guesses, strict=True)
        ]
        services.save_predictions(actor=run.job.actor, version=version, predictions=predictions)
        done += len(items)
    if not done:
        return f"No item without a final needs a new pre-label from {version}."
    return f"Pre-labelled {counted(done, 'item')} with {version}."
