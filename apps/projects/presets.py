"""The tasks on offer, each with the labels and guidelines that a project starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.db.models import TextChoices

from apps.questions import kinds


class Task(TextChoices):
    """The built-in tasks. An app adds one of its own by putting a preset in `PRESETS`."""

    ADDRESS = "address"
    RHETORIC = "rhetoric"
    CLASSIFY = "classify"
    MULTILABEL = "multilabel"
    SPANS = "spans"
    PAIRWISE = "pairwise"
    RANKING = "ranking"
    RUBRIC = "rubric"
    TEXT = "text"
    QUESTIONS = "questions"


@dataclass(frozen=True)
class PresetLabel:
    name: str
    description: str
    set_apart: bool = False


@dataclass(frozen=True)
class FollowUp:
    """A second question, which a new project asks only on request."""

    offer: str
    entry: Mapping[str, Any]  # as in a questions file
    unless: str = ""  # the label of the first question after which it is not asked


@dataclass(frozen=True)
class Preset:
    title: str
    about: str
    prompt: str = ""
    kind: str = ""  # of its question; see `apps.questions.kinds`
    has_own_questions: bool = False  # in place of one of `kind`
    questions: tuple[Mapping[str, Any], ...] = ()  # those that it starts with, as in a questions file
    labels: tuple[PresetLabel, ...] = ()
    follow_up: FollowUp | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # fields of a new `Project`
    is_harmful: bool = False  # a new project's setting
    is_always_harmful: bool = False  # the setting cannot be turned off
    errors_may_quote: bool = True  # whether a failed job may show its exception's message, which can hold users' text

    roles: tuple[str, ...] = ("annotator", "adjudicator")  # besides manager
    creator_roles: tuple[str, ...] = ()  # besides manager, for whoever creates the project on the page
    home_routes: Mapping[str, str] = field(default_factory=dict)  # by role, in place of the overview; first match wins
    posts_when_archived: tuple[str, ...] = ()  # its own routes that still accept a POST in an archived project
    exposure_events: tuple[str, ...] = ()  # its own audit events that count towards a person's daily limit

    # Wording on the pages that every task shares.
    why_no_items: str = ""
    next_step: str = "See the next step"
    guidelines_advice: str = "People agree more when each label has a definition and a few examples."
    archive_effect: str = "Nobody can label, adjudicate, import or change a setting until a manager brings it back."
    also_deleted: str = ""

    @property
    def has_items(self) -> bool:
        return bool(self.kind) or self.has_own_questions

    @property
    def own_labels(self) -> bool:
        """Whether the manager supplies the labels."""
        return bool(self.kind) and not self.labels and kinds.load(self.kind).label_path is not None

    @property
    def has_scale(self) -> bool:
        """Whether the manager may say that its labels are ordered."""
        return self.own_labels and kinds.load(self.kind).is_single


_NO_QUESTION = "Add its first question under Settings › Questions."


def _criterion(key: str, prompt: str, *ends: str) -> dict[str, Any]:
    return {"key": key, "kind": "scale", "prompt": prompt, "labels": [1, 2, 3, 4, 5], "ends": ends}


PRESETS: dict[str, Preset] = {
    Task.ADDRESS: Preset(
        title="Address or reference",
        kind="label",
        about="Is a named person spoken to, or spoken about? Comes with guidelines and a tagger that needs no labels.",
        prompt="Is the highlighted person spoken to, or spoken about?",
        labels=(
            PresetLabel("address", "Spoken to"),
            PresetLabel("reference", "Spoken about"),
            PresetLabel("not a name", "No person is named here", set_apart=True),
            PresetLabel("too little context", "Could be either", set_apart=True),
        ),
        follow_up=FollowUp(
            "Also ask for a note",
            {"key": "note", "kind": "text", "prompt": "What decided it, or made it hard?", "required": False},
        ),
    ),
    Task.RHETORIC: Preset(
        title="TERF rhetoric",
        kind="label",
        about="Does a post argue for excluding trans people, and how? Three categories, with guidelines.",
        prompt="Does the author make a trans-exclusionary argument?",
        is_harmful=True,
        labels=(
            PresetLabel("none", "No such argument, or quotes one to rebut it"),
            PresetLabel("bad-faith argument", "Misrepresents trans people or their aims"),
            PresetLabel("sport", "Would bar trans women from women's sport"),
            PresetLabel("biological essentialism", "Denies gender on grounds of the body"),
        ),
        follow_up=FollowUp(
            "Also ask for the telling words",
            {
                "key": "words",
                "kind": "spans",
                "prompt": "Mark the words that make the argument.",
                "help": "The shortest stretches from which another reader could tell the category.",
                "labels": ["telling"],
            },
            unless="none",
        ),
    ),
    Task.CLASSIFY: Preset(
        title="Own labels, single choice",
        kind="label",
        about="One label per text, from a list that you write.",
        prompt="Which label fits?",
    ),
    Task.MULTILABEL: Preset(
        title="Own labels, multiple choice",
        kind="labels",
        about="Any number of labels per text, from a list that you write.",
        prompt="Which labels fit?",
    ),
    Task.SPANS: Preset(
        title="Named entities",
        kind="spans",
        about="Mark names or other stretches of text with your own labels. Comes with taggers and a gazetteer.",
        prompt="Mark each name with its type.",
    ),
    Task.PAIRWISE: Preset(
        title="Pairwise preference",
        kind="label",
        about="Which of two replies is better? They are shown side by side, in an order drawn for each reader.",
        prompt="Which reply is better?",
        # A label that is a part's speaker stands for that candidate.
        labels=(
            PresetLabel("model_a", ""),
            PresetLabel("model_b", ""),
            PresetLabel("tie", "Equally good, or equally bad"),
        ),
        settings={"parts_layout": "candidates"},
    ),
    Task.RANKING: Preset(
        title="Ranking",
        kind="ranking",
        about="Put an item's candidates in order, such as several replies to one request.",
        prompt="Put the candidates in order, the best first.",
        settings={"parts_layout": "candidates"},
    ),
    Task.RUBRIC: Preset(
        title="Rubric",
        has_own_questions=True,
        about="Rate helpfulness, accuracy and clarity from 1 to 5, with a comment. You can change the criteria.",
        questions=(
            _criterion("helpfulness", "How well does it do what was asked?", "Not at all", "Fully"),
            _criterion("accuracy", "How accurate is it?", "Mostly wrong", "Nothing wrong"),
            _criterion("clarity", "How clear is it?", "Cannot be followed", "Plain at once"),
            {"key": "comment", "kind": "text", "prompt": "What cost it the most?", "required": False},
        ),
        why_no_items=_NO_QUESTION,
    ),
    Task.TEXT: Preset(
        title="Free text",
        kind="text",
        about="Collect a summary, a correction or a translation. Written answers are kept, and never compared.",
        prompt="Write your answer.",
        guidelines_advice="Say what to write, for whom and at what length, and give an example.",
    ),
    Task.QUESTIONS: Preset(
        title="Own questions",
        has_own_questions=True,
        about="Several questions of each item: labels, scales, free text, rankings and spans.",
        why_no_items=_NO_QUESTION,
    ),
}


def offer_kinds_without_a_task() -> None:
    """So that a new kind of question needs no preset of its own."""
    for name in sorted(kinds.KINDS.keys() - {preset.kind for preset in PRESETS.values()}):
        PRESETS[name] = Preset(name.capitalize(), f"One {name} per text.", f"Which {name} fits?", kind=name)


offer_kinds_without_a_task()


def task_choices() -> list[tuple[str, str]]:
    """A function, so that a new task needs no migration."""
    return [(str(task), preset.title) for task, preset in PRESETS.items()]


def starting_guidelines(task: str) -> str:
    path = Path(__file__).parent / "guidelines" / f"{task}.md"
    return path.read_text(encoding="utf-8") if path.exists() else ""
