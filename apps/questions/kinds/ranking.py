"""An order of the item's parts, the best first."""

from typing import Any

from django.http import QueryDict

from apps.agreement.measures.scoring import RankingScoring
from apps.core.errors import Refused
from apps.core.parts import Parts
from apps.formats.records import Answer
from apps.formats.shapes import PartIds
from apps.questions.kinds.kind import Kind
from apps.questions.label_set import LabelSet


class Ranking(Kind):
    noun = "ranking"
    ranks_parts = True
    has_own_native_key = False
    shape = PartIds()
    schema = {"type": "array", "items": {"type": "string"}, "description": "Ids of the item's parts, the best first"}
    templates = "kinds/ranking"
    has_own_desk = False
    stylesheets = ("ranking.css",)
    desk_scripts = ruling_scripts = ("js/ranking.js",)
    if_nothing_chosen = "Put the candidates in order first."

    def clean(self, value: Any, text: str, labels: LabelSet) -> list[str]:
        if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
            raise Refused("A ranking is a list of the ids of the item's parts.")
        if len(value) < 2 or len(set(value)) < len(value):
            raise Refused("A ranking names two parts or more, each once.")
        return value

    def clean_draft(self, value: Any, text: str, labels: LabelSet) -> list[str]:
        is_begun = isinstance(value, list) and len(value) == 1 and isinstance(value[0], str)
        return value if is_begun else self.clean(value, text, labels)

    def can_be_asked(self, parts: Parts) -> bool:
        return len(parts or ()) >= 2

    def check_parts(self, value: list[str], parts: Parts) -> None:
        if unknown := set(value) - {part["id"] for part in parts or ()}:
            raise Refused(f"The ranking names “{min(unknown)[:80]}”, and the item has no such part.")

    def describe(self, answer: Answer, text: str) -> str:
        return " > ".join(answer[self.key])

    def from_form(self, form: QueryDict) -> Answer:
        return {self.key: form.getlist(self.field)}

    def scoring(self) -> RankingScoring:
        return RankingScoring(self.key)
