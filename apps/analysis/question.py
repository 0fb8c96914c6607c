from dataclasses import dataclass

from django.db.models import TextChoices


class Analysis(TextChoices):
    RATE = "rate", "A label by group"
    NUMBER = "number", "A number by label"
    ERRORS = "errors", "Tagger errors by group"


class Basis(TextChoices):
    FINALS = "finals", "Finals"
    BOTH = "both", "Finals, and predictions for the rest"
    PREDICTIONS = "predictions", "Predictions"


class Origin(TextChoices):
    """Why a prediction can be held against the item's final."""

    OUT_OF_FOLD = "out-of-fold", "Out of fold"
    EARLIER = "earlier", "From a tagger that had not seen the final"
    IMPORTED = "imported", "Imported"


@dataclass(frozen=True)
class Question:
    analysis: str
    column: str  # holds the groups, or the numbers
    label: str = ""
    control: str = ""
    cluster: str = ""
    basis: str = Basis.FINALS
    origin: str = ""  # empty: for each item, the first that it has
    random_share: bool = False

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.column, self.control, self.cluster) if name]
