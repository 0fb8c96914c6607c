"""The paper's tagger (section 2.2): mask the name, and see which listed word fits its place best."""

from collections.abc import Sequence

from scipy.special import expit

from workers.nlp.address.answers import guess, label_of, usable
from workers.nlp.address.slots import Slot, read_slots
from workers.nlp.bases import Head, load_base
from workers.nlp.batching import Report
from workers.nlp.contract import Example, Guess, ModelError, Trained, Training, Version

THIRD_PERSON = ("he", "him", "his", "she", "her")
# Words for address, then words for reference.
WORD_SETS = {
    "S1": (("you", "your"), THIRD_PERSON),
    "S2": (("you", "your"), (*THIRD_PERSON, "they", "them")),
    "S3": (("you", "your", "hey", "hi"), THIRD_PERSON),
}
DEFAULT_WORDS = "S3"


class SlotFill:
    def __init__(self, version: Version) -> None:
        if unknown := sorted(set(version.settings) - {"words"}):
            raise ModelError(f'The slot-fill tagger has no setting "{unknown[0]}". Its only setting is "words".')
        words = str(version.settings.get("words", DEFAULT_WORDS))
        if words not in WORD_SETS:
            raise ModelError(f'The setting "words" must be S1, S2 or S3, not "{words}".')
        self.address, self.reference = WORD_SETS[words]
        self.base = load_base(version.base, Head.MASKED_LM)

    def predict(self, examples: Sequence[Example], report: Report | None = None) -> list[Guess]:
        slots = [Slot.of(example) for example in examples]
        readings = read_slots(self.base, slots, [*self.address, *self.reference], report=report)
        split = len(self.address)
        # The best word decides, as in the paper. The score is its probability against the other side's best word.
        return [guess(expit(reading.words[:split].max() - reading.words[split:].max())) for reading in readings]


def load(version: Version) -> SlotFill:
    return SlotFill(version)


def train(training: Training) -> Trained:
    training.progress(0, 0, "Loading the base model")
    tagger = load(training.version)
    finals = usable(training.finals)
    guesses = tagger.predict(finals, lambda done, total: training.progress(done, total, "Scoring the finals"))
    return Trained(
        method="Slot-filling learns nothing from finals, so it is scored on all of them.",
        learned_from=0,
        held_out=[({"label": label_of(final)}, said.answer) for final, said in zip(finals, guesses, strict=True)],
    )
