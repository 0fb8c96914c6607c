"""The paper's tagger (section 2.2): mask the name, and see which listed word fits its place best."""

from collections.abc import Sequence

from scipy.special import expit

from workers.nlp.address.answers import guess, label_of, usable
from workers.nlp.address.slots import Slot, read_slots, score_words
from workers.nlp.bases import Head, load_base
from workers.nlp.batching import Report
from workers.nlp.contract import Example, Guess, ModelError, Trained, Training, Version
from workers.nlp.devices import uses_int8
from workers.nlp.packed import PackedEncoder

THIRD_PERSON = ("he", "him", "his", "she", "her")
# Words for address, then words for reference.
WORD_SETS = {
    "S1": (("you", "your"), THIRD_PERSON),
    "S2": (("you", "your"), (*THIRD_PERSON, "they", "them")),
    "S3": (("you", "your", "hey", "hi"), THIRD_PERSON),
}
DEFAULT_WORDS = "S3"
CLOSE_CALL = 0.25  # in log odds: about twice the mean error of int8


class SlotFill:
    def __init__(self, version: Version) -> None:
        if unknown := sorted(set(version.settings) - {"words"}):
            raise ModelError(f'The slot-fill tagger has no setting "{unknown[0]}". Its only setting is "words".')
        words = str(version.settings.get("words", DEFAULT_WORDS))
        if words not in WORD_SETS:
            raise ModelError(f'The setting "words" must be S1, S2 or S3, not "{words}".')
        self.address, self.reference = WORD_SETS[words]
        self.base = load_base(version.base, Head.MASKED_LM)
        self.encoder = PackedEncoder(self.base, int8=uses_int8(self.base.device)) if self.base.is_bert_like else None

    def predict(self, examples: Sequence[Example], report: Report | None = None) -> list[Guess]:
        slots = [Slot.of(example) for example in examples]
        odds = self._log_odds(slots, self.encoder, report)
        if self.encoder and self.encoder.is_int8:
            # Rounding could tip these, so they are read again in floats.
            close = [place for place, each in enumerate(odds) if abs(each) < CLOSE_CALL]
            again = self._log_odds([slots[place] for place in close], PackedEncoder(self.base))
            for place, exact in zip(close, again, strict=True):
                odds[place] = exact
        return [guess(expit(each)) for each in odds]

    def _log_odds(self, slots: list[Slot], encoder: PackedEncoder | None, report: Report | None = None) -> list[float]:
        words, split = [*self.address, *self.reference], len(self.address)
        if encoder:
            logits = score_words(self.base, encoder, slots, words, report)
        else:
            logits = [reading.words for reading in read_slots(self.base, slots, words, report=report)]
        # The best word decides, as in the paper. The score is its probability against the other side's best word.
        return [each[:split].max() - each[split:].max() for each in logits]


def load(version: Version) -> SlotFill:
    return SlotFill(version)


def train(training: Training) -> Trained:
    training.progress(0, 0, "Loading the base model")
    tagger = load(training.version)
    finals = usable([*training.finals, *training.test])
    guesses = tagger.predict(finals, lambda done, total: training.progress(done, total, "Scoring the finals"))
    return Trained(
        method="Slot-filling learns nothing from finals, so it is scored on all of them.",
        learned_from=0,
        held_out=[({"label": label_of(final)}, said.answer) for final, said in zip(finals, guesses, strict=True)],
    )
