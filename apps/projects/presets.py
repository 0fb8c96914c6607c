"""The templates that a project starts from."""

from dataclasses import dataclass
from pathlib import Path

from apps.projects.models import Task


@dataclass(frozen=True)
class PresetLabel:
    name: str
    description: str
    set_apart: bool = False


@dataclass(frozen=True)
class Preset:
    about: str
    question: str
    labels: tuple[PresetLabel, ...] = ()

    @property
    def own_labels(self) -> bool:
        """Whether it asks a question that the manager supplies the answers to."""
        return bool(self.question) and not self.labels


PRESETS: dict[str, Preset] = {
    Task.ADDRESS: Preset(
        about="Is a named person spoken to, or spoken about? Comes with guidelines and a tagger that needs no labels.",
        question="Is the highlighted person spoken to, or spoken about?",
        labels=(
            PresetLabel("address", "Spoken to"),
            PresetLabel("reference", "Spoken about"),
            PresetLabel("not a name", "No person is named here", set_apart=True),
            PresetLabel("too little context", "Could be either", set_apart=True),
        ),
    ),
    Task.RHETORIC: Preset(
        about="Does a post argue for excluding trans people, and how? Three categories, with guidelines.",
        question="Does the author make a trans-exclusionary argument?",
        labels=(
            PresetLabel("none", "No such argument, or quotes one to rebut it"),
            PresetLabel("bad-faith argument", "Misrepresents trans people or their aims"),
            PresetLabel("sport", "Would bar trans women from women's sport"),
            PresetLabel("biological essentialism", "Denies gender on grounds of the body"),
        ),
    ),
    Task.CLASSIFY: Preset(about="One label per text, from a list that you write.", question="Which label fits?"),
    Task.MULTILABEL: Preset(
        about="Any number of labels per text, from a list that you write.", question="Which labels fit?"
    ),
    Task.SPANS: Preset(
        about="Mark names or other stretches of text with your own types. Comes with taggers and a gazetteer.",
        question="Mark each name with its type.",
    ),
    Task.REVIEW: Preset(
        about="A queue of accounts that a model proposes for TERF rhetoric, with evidence. Only a moderator decides.",
        question="",
    ),
}


def starting_guidelines(task: str) -> str:
    path = Path(__file__).parent / "guidelines" / f"{task}.md"
    return path.read_text(encoding="utf-8") if path.exists() else ""
