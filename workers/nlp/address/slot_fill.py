"""The paper's tagger (section 2.2): mask the name, and see which listed word fits its place best."""

from collections.abc import Sequence

from scipy.special import expit

from workers.nlp.address.answers import label_of, scored, usable
from workers.nlp.address.slots import Slot, read_slots, score_words
from workers.nlp.bases import Head, load_base
from workers.nlp.batching import BatchProgress
from workers.nlp.contract import Example, ScoredAnswer, Trained, Training, VersionSpec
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
CLOSE_CALL = 0.25  # log odds nearer to 0 than this are computed again in floats: about twice int8's mean error


class SlotFill:
    def __init__(self, version: VersionSpec) -> None:
        self.address, self.reference = WORD_SETS[version.settings.get("words", DEFAULT_WORDS)]
        self.base = load_base(version.base, Head.MASKED_LM)
        self.encoder = PackedEncoder(self.base, int8=uses_int8(self.base.device)) if self.base.is_bert_like else None

    def predict(self, examples: Sequence[Example], report: BatchProgress | None = None) -> list[ScoredAnswer]:
        slots = [Slot.of(example) for example in examples]
        odds = self._log_odds(slots, self.encoder, report)
        if self.encoder and self.encoder.is_int8:
            close = [place for place, each in enumerate(odds) if abs(each) < CLOSE_CALL]
            again = self._log_odds([slots[place] for place in close], PackedEncoder(self.base))
            for place, exact in zip(close, again, strict=True):
                odds[place] = exact
        return [scored(expit(each)) for each in odds]

    def _log_odds(
        self, slots: list[Slot], encoder: PackedEncoder | None, report: BatchProgress | None = None
    ) -> list[float]:
        words, split = [*self.address, *self.reference], len(self.address)
        if encoder:
            logits = score_words(self.base, encoder, slots, words, report)
        else:
            logits = [output.words for output in read_slots(self.base, slots, words, report=report)]
        # The best word decides, as in the paper. The score is its probability against the other side's best word.
        return [each[:split].max() - each[split:].max() for each in logits]


load = SlotFill


def train(training: Training) -> Trained:
    training.progress(0, 0, "Loading the base model")
    tagger = load(training.version)
    finals = usable([*training.finals, *training.test])
    answers = tagger.predict(finals, lambda done, total: training.progress(done, total, "Scoring the finals"))
    return Trained(
        method="Slot-filling learns nothing from finals, so it is scored on all of them.",
        learned_from=0,
        held_out=[({"label": label_of(final)}, each.answer) for final, each in zip(finals, answers, strict=True)],
    )
