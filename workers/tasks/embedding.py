"""Items' embeddings: read from the cache, or else made and saved. Only making one loads torch."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from apps.core.db.expressions import among, without_index
from apps.core.folds import fold_of
from apps.core.language import is_foreign
from apps.core.wording import counted
from apps.corpus.arrangement import as_stored
from apps.corpus.drawing import judged_part, layout_of
from apps.corpus.models import Item
from apps.embeddings import queries, services, vectors
from apps.embeddings.models import Embedding, Encoder
from apps.jobs import chunks
from apps.jobs.models import Job
from apps.jobs.running import Handler, Outcome, Progress, Run
from apps.projects.models import Layout, Project
from apps.taggers import catalogue
from apps.taggers.queries import active_version
from workers.nlp import contract
from workers.nlp.download_progress import reporting_downloads

WORK = "embed"
TEXTS_PER_BATCH = 128
_PROBE = ("The committee met on Tuesday, and agreed to publish the report in full.", "")
_TEXTS_IDENTIFIED = 200
_MOST_FOREIGN = 0.1  # of the texts, for the English model. The other is slower, and weaker on English


def base_by_language(project: Project) -> str:
    ids = list(queries.readable_items(project).order_by("pk").values_list("pk", flat=True))
    sample = ids[:: len(ids) // _TEXTS_IDENTIFIED + 1]
    texts = Item.objects.filter(pk__in=sample).values_list("text", flat=True)
    foreign = sum(is_foreign(text, (), "en") for text in texts)
    return catalogue.MULTILINGUAL_MINILM if foreign > _MOST_FOREIGN * len(sample) else catalogue.MINILM


def _passage(project: Project, item: Item) -> tuple[str, str]:
    """The text to embed and, for a conversation's judged turn, its context."""
    if not item.parts or layout_of(project, item, as_stored(project, item)) != Layout.TURNS:
        return item.text, ""
    turn = judged_part(item)
    return item.text[turn["start"] : turn["end"]], (item.text[: turn["start"]] + item.text[turn["end"] :]).strip()


def _digest(passage: tuple[str, str]) -> int:
    return int.from_bytes(hashlib.blake2b(json.dumps(passage).encode(), digest_size=8).digest(), signed=True)


def _made(project: Project, base: str, passages: Sequence[tuple[str, str]]) -> tuple[Encoder, list[bytes]]:
    from workers.nlp.embeddings.encoder import load_encoder

    probe, *made = vectors.pack(load_encoder(base).embed([_PROBE, *passages]))
    return services.register_encoder(project, base, probe), made


def embeddings_of(project: Project, base: str, items: Sequence[Item], progress: Progress | None = None) -> list[bytes]:
    """One for each item, which need not be saved."""
    passages = [_passage(project, item) for item in items]
    digests = list(map(_digest, passages))
    known: dict[int, bytes] = {}
    stored: dict[int, int] = {}
    if encoder := queries.encoder_of(project, base):
        rows = Embedding.objects.filter(among("item", [item.pk for item in items if item.pk]), encoder=encoder)
        for pk, digest, vector in rows.values_list("item", "digest", "vector"):
            stored[pk], known[digest] = digest, bytes(vector)
    lacking = [place for place, item in enumerate(items) if stored.get(item.pk) != digests[place]]
    for start in range(0, len(lacking), TEXTS_PER_BATCH):
        if progress:
            progress(start, len(lacking), "Embedding the texts, which is done once")
        batch = lacking[start : start + TEXTS_PER_BATCH]
        known.update(_of_twins(encoder, {digests[place] for place in batch} - known.keys()))
        if new := {digests[place]: passages[place] for place in batch if digests[place] not in known}:
            encoder, made = _made(project, base, list(new.values()))
            known.update(zip(new, made, strict=True))
        saved = [(items[place], digests[place]) for place in batch if items[place].pk]
        if encoder and saved:
            services.save_embeddings(
                encoder, [(it.pk, digest, fold_of(it.text), known[digest]) for it, digest in saved]
            )
    return [known[digest] for digest in digests]


def _of_twins(encoder: Encoder | None, digests: set[int]) -> Iterable[tuple[int, bytes]]:
    """The stored embeddings of other items with these texts."""
    if not encoder:
        return ()
    twins = Embedding.objects.filter(without_index("encoder", encoder.pk), digest__in=digests)
    return ((digest, bytes(vector)) for digest, vector in twins.values_list("digest", "vector").distinct())


def with_embeddings(
    examples: Sequence[contract.Example],
    items: Sequence[Item],
    project: Project,
    base: str,
    progress: Progress | None = None,
) -> list[contract.Example]:
    found = embeddings_of(project, base, items, progress)
    return [replace(example, embedding=vector) for example, vector in zip(examples, found, strict=True)]


def embed_remaining(run: Run, base: str) -> int:
    """Embed every item that is not yet, with any idle workers' help. Returns how many."""
    project = run.job.project
    due = queries.not_embedded(project, queries.encoder_of(project, base))
    work, arguments = partial(_embed_chunk, project, base), {"base": base}
    message = "Embedding the texts, which is done once"
    return chunks.run_in_chunks(run, work, due, size=TEXTS_PER_BATCH, name=WORK, arguments=arguments, message=message)


def _embed_chunk(project: Project, base: str, claim: chunks.Claim) -> None:
    in_range = Item.objects.filter(
        without_index("project", project.pk), pk__range=(claim.chunk.first, claim.chunk.last)
    )
    due = in_range.exclude(text="").exclude(state=Item.State.DISCARDED)
    if encoder := queries.encoder_of(project, base):
        done = Embedding.objects.filter(encoder=encoder, item__gte=claim.chunk.first, item__lte=claim.chunk.last)
        due = due.exclude(pk__in=done.values("item"))
    claim.write(saved=len(embeddings_of(project, base, list(due))))


def prepare_helper(job: Job, arguments: dict[str, Any]) -> chunks.ChunkWork:
    with reporting_downloads(lambda done, total, message: chunks.require_still_needed(job)):
        _made(job.project, arguments["base"], [])
    return partial(_embed_chunk, job.project, arguments["base"])


def embed(run: Run) -> Outcome:
    base = run.job.arguments["base"]
    base = base_by_language(run.job.project) if base == catalogue.BY_LANGUAGE else base
    return Outcome(f"Embedded {counted(embed_remaining(run, base), 'item')} with {base}.")


def for_the_learner_too(task: Handler) -> Handler:
    """Around a job with a recipe: the learner's base is chosen by the language first, and all is embedded after."""

    def handle(run: Run) -> Outcome:
        arguments, project = run.job.arguments, run.job.project
        uses_active = arguments.get("with_active") and active_version(project)
        if _embeds(arguments) and arguments["recipe"]["base"] == catalogue.BY_LANGUAGE and not uses_active:
            arguments["recipe"]["base"] = base_by_language(project)
        outcome = task(run)
        if _embeds(arguments):  # so that a verdict or an estimate has its answer on every item
            embed_remaining(run, arguments["recipe"]["base"])
        return outcome

    return handle


def _embeds(arguments: dict[str, Any]) -> bool:
    return "recipe" in arguments and catalogue.named(arguments["recipe"]["tagger"]).embeds
