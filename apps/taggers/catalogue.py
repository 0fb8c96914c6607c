"""The taggers on offer. A new one is a module under workers/nlp and an entry here, or comes from a plug-in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from apps.core.errors import Refused
from apps.core.plugins import Found, discover
from apps.projects.presets import Task
from apps.questions.models import Question
from apps.taggers.models import Version
from apps.taggers.plugins import checked
from apps.taggers.setting import Setting

BERT = "google-bert/bert-base-uncased"
DISTILBERT = "distilbert/distilbert-base-uncased"
STOCK_NER = "dslim/bert-base-NER"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
ROBERTA = "FacebookAI/roberta-base"
CHINESE_BERT = "google-bert/bert-base-chinese"
MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BY_LANGUAGE = "auto"  # stands for a base model until a worker has told the texts' language

SEED = Setting("Seed", 0, bounds=(0, 2**31 - 1))
_FINE_TUNING = {
    "epochs": Setting("Epochs", None, bounds=(0, 1000)),
    "batch_size": Setting("Batch size", None, bounds=(1, 4096)),
    "learning_rate": Setting("Learning rate", None, number=float, bounds=(1e-08, 1)),
}
_SPAN_BASES = (STOCK_NER, MINILM, "google-bert/bert-base-cased", CHINESE_BERT)


@dataclass(frozen=True)
class Tagger:
    name: str
    about: str
    module: str  # only a worker imports it
    kinds: tuple[str, ...]  # of question, which it can answer
    bases: tuple[str, ...]  # the first is the default. Only "" if it builds on none
    settings: Mapping[str, Setting] = field(default_factory=dict)
    task: str = ""  # if it knows one task's question alone. That task is then offered only such taggers
    refits: bool = False  # quick enough to learn from new finals before each pre-labelling
    max_finals: int | None = None  # more would cost time and gain nothing
    fewest_finals: int = 0  # below this, it cannot be trained at all
    untrained: Mapping[str, Any] = field(default_factory=dict)  # settings for pre-labelling with no training first
    weighs_hints: bool = False  # of the gazetteer; every span tagger obeys its other entries
    reads_texts: bool = False  # it also learns from a sample of the texts that have no final
    embeds: bool = False  # linear layers on cached embeddings: cross-fitted, and refitted by itself while active
    package: str = ""  # the plug-in that it comes from
    fault: str = ""  # why it cannot run, where it only stands for a plug-in's tagger that is gone or broken

    @property
    def has_base(self) -> bool:
        return any(self.bases)

    def parse_settings(self, given: Mapping[str, Any]) -> dict[str, Any]:
        known = {**self.settings, "seed": SEED}
        if unknown := given.keys() - known.keys():
            raise Refused(f"The {self.name} tagger has no setting “{min(unknown)}”. It has: {', '.join(known)}.")
        return {key: each.parse(key, given[key]) if key in given else each.default for key, each in known.items()}


# The first that fits a question is its default.
TAGGERS = (
    Tagger(
        name="address",
        about="The most accurate. Works with no labels, and learns from the project's finals as they come.",
        module="workers.nlp.address.probe",
        kinds=("label",),
        task=Task.ADDRESS,
        bases=(BERT, DISTILBERT),
        refits=True,
        max_finals=5000,
    ),
    Tagger(
        name="slot-fill",
        about="The paper's method: hides the name and asks which word fits the gap best. Learns nothing from finals.",
        module="workers.nlp.address.slot_fill",
        kinds=("label",),
        task=Task.ADDRESS,
        bases=(BERT, DISTILBERT),
        settings={
            "words": Setting(
                "Word set",
                "S3",
                "S1 sets you and your against he, him, his, she and her. S2 adds they and them; S3 adds hey and hi.",
                choices=("S1", "S2", "S3"),
            )
        },
        max_finals=5000,
    ),
    Tagger(
        name="tybert",
        about="Reads the gazetteer as it tags, so an entry fixes an error with no retraining. Needs no finals.",
        module="workers.nlp.tybert.tagger",
        kinds=("spans",),
        bases=_SPAN_BASES,
        settings={
            "recipe": Setting(
                "Recipe",
                "auto",
                "auto: frozen for a NER model with few finals, or else held-out. On a small corpus, the paper's "
                "recipe learns to copy the gazetteer.",
                choices=("auto", "held-out", "paper", "frozen"),
            ),
            "lambda": Setting("Noise rate λ", 0.05, "For the paper's recipe only.", number=float, bounds=(0, 1)),
            **_FINE_TUNING,
        },
        weighs_hints=True,
        reads_texts=True,
    ),
    Tagger(
        name="ner",
        about="A token-classification model, fine-tuned on finals or, with 0 epochs, as it is. It ignores hints.",
        module="workers.nlp.tybert.ner",
        kinds=("spans",),
        bases=_SPAN_BASES,
        settings=_FINE_TUNING,
        untrained={"epochs": 0},
    ),
    Tagger(
        name="classifier",
        about="An encoder fine-tuned on the finals, and scored beside baselines. Without a graphics card, MiniLM is "
        "the quick base model.",
        module="workers.nlp.classifier.tagger",
        kinds=("label", "labels"),
        bases=(ROBERTA, MINILM, "distilbert/distilroberta-base", BERT, CHINESE_BERT),
        settings={
            "recipe": Setting(
                "Recipe",
                "auto",
                "guarded adds a model that tells hate from the replies to it, in English. auto does so for rhetoric, "
                "or a label such as “hateful”. The paper's plain recipe is quicker, and flags much counter-speech.",
                choices=("auto", "guarded", "paper"),
            ),
            **_FINE_TUNING,
            "epochs": Setting("Epochs", None, bounds=(1, 1000)),
            "group": Setting(
                "Split by column",
                "",
                "Finals with the same value in this metadata column, such as a template or a thread, stay on one "
                "side of the split.",
                names_column=True,
            ),
            "score_column": Setting(
                "Score column",
                "",
                "A metadata column with another model's scores from 0 to 1, to compare with.",
                names_column=True,
            ),
        },
        fewest_finals=20,
    ),
    Tagger(
        name="learner",
        about="Starts from four finals, and is refitted in seconds while people label. With the base model “auto”, it "
        "takes an English or a multilingual one to suit the texts.",
        module="workers.nlp.embeddings.learner",
        kinds=("label", "labels"),
        bases=(BY_LANGUAGE, MINILM, MULTILINGUAL_MINILM),
        refits=True,
        max_finals=20_000,
        fewest_finals=4,
        embeds=True,
    ),
)
# Not among them, since it is never a default and is not trained.
LLM = Tagger(name="llm", about="A language model that follows a prompt.", module="", kinds=(), bases=())


@cache
def plugins() -> Found[Tagger]:
    def adapt(given: Any, name: str, package: str) -> Tagger:
        return Tagger(name=name, package=package, **checked(given))

    return discover("tagger", [tagger.name for tagger in (*TAGGERS, LLM)], adapt)


def for_question(question: Question) -> list[Tagger]:
    fitting = [tagger for tagger in TAGGERS if question.kind_name in tagger.kinds]
    own = [tagger for tagger in fitting if tagger.task == question.project.task and question.is_the_tasks_own]
    added = [tagger for tagger in plugins().entries.values() if question.kind_name in tagger.kinds]
    return (own or [tagger for tagger in fitting if not tagger.task]) + added


def choose(question: Question, name: str | None) -> Tagger:
    """The one that a person asked for, or with no name the default."""
    if name == LLM.name:
        raise Refused(
            "A language model is run from the Prompt page under Taggers, or with `prelabel --tagger llm`, which say "
            "first what it will cost."
        )
    offered, task = for_question(question), question.project.task
    fault = named(name).fault if name else ""
    if name and fault and (plugins().fault_of(name) or Version.objects.filter(question=question, tagger=name).exists()):
        raise Refused(fault)
    if not offered:
        raise Refused("No tagger answers this kind of question. Pre-labels can be imported with the items.")
    for tagger in offered:
        if name in (None, tagger.name):
            return tagger
    names = ", ".join(tagger.name for tagger in offered)
    asked = f"{task} projects" if question.is_the_tasks_own else f"the question “{question.key}”"
    raise Refused(f"There is no tagger “{name}” for {asked}. Choose from: {names}.")


def named(name: str) -> Tagger:
    """The tagger of a stored version or job. One whose plug-in has gone can be described, but has a `fault`."""
    if found := next((it for it in (*TAGGERS, LLM) if it.name == name), None) or plugins().entries.get(name):
        return found
    fault = plugins().fault_of(name) or (
        f"The tagger “{name}” came from a plug-in that is not installed here. Install it on the server and its "
        "workers and restart them, or train another tagger."
    )
    return Tagger(name=name, about="", module="", kinds=(), bases=("",), fault=fault)
