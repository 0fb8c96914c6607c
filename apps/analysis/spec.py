"""What someone asks an analysis to compare."""

from dataclasses import dataclass

from django.db.models import TextChoices


class Analysis(TextChoices):
    RATE = "rate", "A label by group"
    NUMBER = "number", "A number by label"
    ERRORS = "errors", "Tagger errors by group"


class Basis(TextChoices):
    FINALS = "finals", "Finals"
    BOTH = "both", "Predictions, corrected by people"
    PREDICTIONS = "predictions", "Predictions"  # means BOTH, since predictions alone make no valid figure


class Origin(TextChoices):
    """Why a prediction did not learn from the item's final, and so can fairly be scored against it."""

    OUT_OF_FOLD = "out-of-fold", "Out of fold"
    EARLIER = "earlier", "From a tagger that had not seen the final"
    IMPORTED = "imported", "Imported"


@dataclass(frozen=True)
class AnalysisSpec:
    analysis: str
    column: str  # holds the groups, or the numbers
    label: str = ""
    control: str = ""  # a column to hold fixed
    cluster: str = ""  # a column whose equal values mark items that are not independent
    basis: str = Basis.FINALS
    origin: str = ""  # empty: for each item, the first that it has
    random_share: bool = False
    is_by_trait: bool = False  # `column` is a trait of the raters
    tagger: str = ""  # empty: the one whose pre-labels are shown, or for errors, as `origin` says
    assume_random: bool = False  # imported labels are a random sample

    @property
    def uses_predictions(self) -> bool:
        return self.basis != Basis.FINALS

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.column, self.control, self.cluster) if name]
