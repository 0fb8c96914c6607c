from django.db import models

from apps.corpus.models import Item
from apps.projects.models import Project


class Encoder(models.Model):
    """A base model with which a project's items are embedded."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    base = models.CharField(max_length=500)
    probe = models.BinaryField()  # its embedding of one fixed text, which shows if the model is swapped for another

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "base"], name="one_encoder_per_base")]

    def __str__(self) -> str:
        return self.base


class Embedding(models.Model):
    """A row for each item, so that it goes wherever its item goes. It can always be made again."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    encoder = models.ForeignKey(Encoder, models.CASCADE, related_name="+", db_index=False)
    digest = models.BigIntegerField(db_index=True)  # of what was embedded, so that a repeated text is embedded once
    fold = models.PositiveSmallIntegerField()  # see `core.folds`
    vector = models.BinaryField()  # see `vectors`

    class Meta:
        constraints = [models.UniqueConstraint(fields=["encoder", "item"], name="one_embedding_per_encoder")]
