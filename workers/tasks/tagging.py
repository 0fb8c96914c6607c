import uuid
from collections.abc import Sequence

from django.db import transaction

from apps.core.wording import counted, percent
from apps.corpus.models import Final, Item
from apps.corpus.queries import in_chunks
from apps.gazetteer.baseline import lookup_f1
from apps.gazetteer.inbox import recent_finals
from apps.gazetteer.queries import has_gazetteer
from apps.gazetteer.services.harvesting import harvest
from apps.jobs import folders
from apps.jobs.running import Outcome, Run
from apps.quality.serving import ranking
from apps.questions import answers
from apps.taggers import catalogue, queries, services, showing
from apps.taggers.models import Version
from apps.taggers.tables import as_lines
from workers.tasks import embedding, predicting, prelabelling
from workers.tasks.training import Trainer


@embedding.for_the_learner_too
def train(run: Run) -> Outcome:
    version = _already_trained(run) or train_version(run, _finals(run), activate=True)
    _harvest(run)
    prelabelled = ""
    if run.job.arguments["then_prelabel"] and _is_active(version):
        prelabelled = _prelabel(run, version, while_active=True)
        if has_gazetteer(version.focused_project) and _is_active(version):
            _tag_finals(run, version)
    learned = f"learned from {counted(version.learned_from, 'final')}" if version.learned_from else "used no finals"
    if (active := queries.active_version(run.job.project)) == version:
        sentences = [f"{version} {learned}, and is the active tagger."]
    else:
        sentences = [f"{version} {learned}. {active} has been made the active tagger since, and its pre-labels stay."]
    if (scores := version.scores) and scores["value"] is not None:
        subject = "its" if active == version else f"{version}’s"
        held_out = counted(scores["n"], "held-out final")
        sentences.append(f"On {held_out}, {subject} {scores['measure']} is {percent(scores['value'])}.")
    tables = (version.scores or {}).get("tables")
    message = " ".join(filter(None, [*sentences, prelabelled]))
    return Outcome(message, ([version.method, *as_lines(tables)] if tables else []) + _remarks(version))


@embedding.for_the_learner_too
def prelabel(run: Run) -> Outcome:
    with_active = run.job.arguments.get("with_active", False)
    if with_active and (active := queries.active_version(run.job.project)):
        # It may be another than when the job was started.
        active.require_trained()
        recipe = {"tagger": active.tagger, "base": active.base, "settings": active.settings}
        run.job.arguments["recipe"] = recipe
        run.confirm(title=services.prelabelling_title(active.tagger, run.job.project))
        version = active if _already_trained(run) else _version_for(run)
    else:
        version = _already_trained(run) or _version_for(run)
    _harvest(run)
    return Outcome(_prelabel(run, version, while_active=with_active), _remarks(version))


def check(run: Run) -> Outcome:
    """Fill the gazetteer's inbox, which needs predictions on the finals too."""
    version = predicting.active_version(run)
    _harvest(run)
    tagged = _tag_finals(run, version)
    prelabelled = _prelabel(run, version, while_active=True)
    return Outcome(f"Tagged {counted(tagged, 'final')} anew. {prelabelled}", _kept(version))


def tag(run: Run) -> Outcome:
    version, items = predicting.active_version(run), []
    for each in run.job.arguments["texts"]:
        mention = each.get("mention", {})
        items.append(Item(text=each["text"], mention_start=mention.get("start"), mention_end=mention.get("end")))
    predictions = predicting.current(version, items)[0]
    for prediction in predictions:
        prediction.tagger, prediction.number = version.tagger, version.number
    run.confirm(result=[each.origin | answers.to_native(each.answer, version.project) for each in predictions])
    return Outcome(f"Tagged {counted(len(items), 'text')} with {version}.")


def _harvest(run: Run) -> None:
    if has_gazetteer(run.job.project):
        harvest(actor=run.job.actor, project=run.job.project)


def _tag_finals(run: Run, version: Version) -> int:
    items = Item.objects.filter(pk__in=list(recent_finals(version.focused_project).values_list("pk", flat=True)))
    total, seen, updated = items.count(), 0, 0
    for chunk in in_chunks(items, predicting.batch_size(total)):
        run.progress(seen, total, "Looking for errors on the finals")
        updated += predicting.update(run, version, chunk)
        seen += len(chunk)
    return updated


def _already_trained(run: Run) -> Version | None:
    """The version that an earlier try of this job made."""
    if (version := Version.objects.filter(job=run.job).first()) and not run.has_result:
        run.saved(f"It had already trained {version}. That version stays, with any of its pre-labels.")
    return version


def _is_active(version: Version) -> bool:
    return queries.active_version(version.focused_project) == version


def _finals(run: Run) -> list[Final]:
    recipe = run.job.arguments["recipe"]
    limit = catalogue.named(recipe["tagger"]).max_finals
    return queries.training_finals(run.job.project, limit=limit, seed=recipe["settings"]["seed"])


def _version_for(run: Run) -> Version:
    """A version of the job's recipe, made now if there is none, or if it refits and the finals have changed."""
    recipe = run.job.arguments["recipe"]
    candidates = queries.versions(run.job.project).filter(tagger=recipe["tagger"], base=recipe["base"])
    usual = catalogue.named(recipe["tagger"]).parse_settings({})  # for a setting that is younger than a version
    matching = [version for version in candidates if usual | version.settings == usual | recipe["settings"]]
    if not matching:
        return train_version(run, _finals(run), activate=False)
    version = next((each for each in matching if each.is_active), matching[0])
    # An older version is active only because someone rolled back to it, and then it stays as it is.
    if catalogue.named(version.tagger).refits and version is matching[0]:
        finals = _finals(run)
        if queries.fingerprint(finals) != version.fingerprint:
            return train_version(run, finals, activate=version.is_active)
    return version


def train_version(run: Run, finals: Sequence[Final], *, activate: bool) -> Version:
    project, trainer = run.job.project, Trainer(run)
    version = Version(project=project, question=project.question, job=run.job, **run.job.arguments["recipe"])
    version.key, version.seed = uuid.uuid4(), trainer.seed
    with trainer.checkpointed(finals) as checkpoint, folders.draft() as folder:
        trained = trainer.train(finals, folder, checkpoint, run.progress, run.record_loss)
        version.fingerprint = queries.fingerprint(finals)
        version.method, version.learned_from = trained.method, trained.learned_from
        version.types, version.losses = list(trained.types), run.loss_curve()
        version.scores = queries.scores_of(project.question, trained.held_out)
        if version.scores and trained.tables:
            version.scores["tables"] = list(trained.tables)
        if version.scores and has_gazetteer(project):
            scored = {id(answer) for answer, _ in trained.held_out}
            held_out = [final for final in finals if id(final.answer) in scored]
            version.scores["lookup"] = lookup_f1(finals, held_out, project.question.key)
        flags = trainer.flags_for_sources(folder)
        with folders.published(version.stored_as, folder), transaction.atomic():
            with trainer.recording(version, flags):
                services.add_version(actor=run.job.actor, version=version, activate=activate)
            # A job that has been cancelled stops here, which takes the version back.
            made_active = " and made it the active tagger" if version.is_active else ""
            run.saved(f"It had already trained {version}{made_active}. That version stays, with any of its pre-labels.")
    return version


def _prelabel(run: Run, version: Version, *, while_active: bool) -> str:
    project = version.focused_project
    done = prelabelling.prelabel_all(run, version, while_active=while_active)
    if project.serves_uncertain:
        ranking.rank_items(actor=run.job.actor, project=project, progress=run.progress)
    if not showing.choice_of(version.question).allows(version.tagger, version.line):
        return f"Tagged {counted(done, 'item')} with {version}. They are not shown, by the choice under Taggers."
    message = f"Pre-labelled {counted(done, 'item')} with {version}"
    if while_active and not _is_active(version):
        return f"{message}, which is no longer the active tagger."
    return f"{message}." if done else f"No item without a final needs a new pre-label from {version}."


def _remarks(version: Version) -> list[str]:
    return queries.type_gaps(version) + _kept(version)


def _kept(version: Version) -> list[str]:
    kept = queries.imported_kept(version.focused_project)
    return (
        [f"Kept {counted(kept, 'imported prediction')} beside the pre-labels. JSON Lines exports both."] if kept else []
    )
