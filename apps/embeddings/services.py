from collections.abc import Sequence

from django.db import transaction

from apps.archiving.scrubbing import ERASED
from apps.core.db.inserting import insert_like
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.embeddings import queries, vectors
from apps.embeddings.models import Embedding, Encoder
from apps.jobs import services as jobs
from apps.jobs.models import ACTIVE, Job, Queue
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.taggers.catalogue import BY_LANGUAGE

JOB = "embed"
_SAME_MODEL = 0.98  # the cosine of two probes. Devices and 8-bit arithmetic differ by less


def start_embedding(*, actor: User, project: Project, send: bool = True) -> Job:
    """Embed the items that are not yet, with the model that the project's others have or else one for its language."""
    require(actor, project, Role.MANAGER, Role.ADJUDICATOR)
    if not queries.readable_items(project).exists():
        raise Refused("The project has no texts to embed. Import some first.")
    if send and (job := Job.objects.filter(project=project, name=JOB, state__in=ACTIVE).first()):
        return job
    encoder = queries.fullest_encoder(project)
    arguments = {"base": encoder.base if encoder else BY_LANGUAGE}
    title = "Embed the texts"
    return jobs.start(
        actor=actor, project=project, name=JOB, title=title, queue=Queue.MODELS, arguments=arguments, send=send
    )


def register_encoder(project: Project, base: str, probe: bytes) -> Encoder:
    """Refused if the name has come to mean another model, whose embeddings would not compare with the stored ones."""
    encoder = Encoder.objects.get_or_create(project=project, base=base, defaults={"probe": probe})[0]
    if (
        len(encoder.probe) != len(probe)
        or vectors.unpack([bytes(encoder.probe), probe]).prod(axis=0).sum() < _SAME_MODEL
    ):
        raise Refused(
            f"The model “{base}” has changed since this project’s texts were embedded with it. Put the earlier one "
            "back, or train the learner with the new one in a folder of another name."
        )
    return encoder


@transaction.atomic
def save_embeddings(encoder: Encoder, rows: Sequence[tuple[int, int, int, bytes]]) -> None:
    """Each row is an item's id, digest, fold and vector. They are a cache, so the audit log has only their job."""
    ids = [row[0] for row in rows]
    # An item may have been removed or erased while the model ran.
    items = Item.objects.filter(pk__in=ids).exclude(text__in=["", ERASED]).select_for_update(no_key=True)
    present = set(items.order_by("pk").values_list("pk", flat=True))
    Embedding.objects.filter(encoder=encoder, item__in=ids).delete()
    kept = sorted(row for row in rows if row[0] in present)
    insert_like(Embedding(encoder=encoder), ("item", "digest", "fold", "vector"), kept, skip_existing=True)
