"""What every tagger said of an item, for its page."""

from dataclasses import dataclass

from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.taggers.models import Abstention, Prediction

_LABELS_SHOWN = 5


@dataclass(frozen=True)
class Said:
    project: Project  # with its question in focus
    name: str
    base: str  # of a tagger that was made here
    answer: Answer | None  # None: it abstained
    reason: str = ""
    prediction: Prediction | None = None

    @property
    def likeliest(self) -> list[tuple[str, float]]:
        shares = (self.prediction.probabilities if self.prediction else None) or {}
        return sorted(shares.items(), key=lambda each: -each[1])[:_LABELS_SHOWN]

    @property
    def is_plain_prelabel(self) -> bool:
        """Whether the line beside the item's text says all that there is to say."""
        made = self.prediction
        return bool(made and made.is_prelabel and not (made.probabilities or made.rationale))


def said_of(project: Project, item: Item) -> list[Said]:
    """By question, with the pre-label first."""
    predictions = list(Prediction.objects.filter(item=item).select_related("version").order_by("-is_prelabel", "pk"))
    abstentions = list(Abstention.objects.filter(item=item).select_related("version").order_by("-version__number"))
    said = []
    for about in project.about_each():
        met = set()  # an earlier version's abstention is not its tagger's last word
        for made in (each for each in predictions if each.question_id == about.question.pk):
            name = made.tagger + (f" v{made.number}" if made.number else "")
            met.add((made.tagger, base := made.version.base if made.version else None))
            said.append(Said(about, name, base or "", made.answer, prediction=made))
        for abstention in abstentions:
            version = abstention.version
            if version.question_id == about.question.pk and (version.tagger, version.base) not in met:
                met.add((version.tagger, version.base))
                said.append(Said(about, str(version), version.base, None, abstention.reason))
    return said
