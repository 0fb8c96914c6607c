"""An order of the item's parts, the best first."""

from typing import Any

from django.http import QueryDict

from apps.agreement.measures.scoring import RankingScoring
from apps.core.errors import Refused
from apps.core.parts import Parts
from apps.formats.records import Answer
from apps.formats.shapes import PartIds
from apps.questions.kinds.kind import Kind, Shown, Unreadable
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

    def reply_advice(self) -> str:
        return "List the names of all that is to be ranked, each once, the best first."

    def reply_schema(self, shown: Shown) -> dict[str, Any]:
        count = len(shown.ranked)
        names = {"type": "string", "enum": list(shown.ranked)}
        return {"type": "array", "items": names, "minItems": count, "maxItems": count}

    def reply_tokens(self, shown: Shown) -> int:
        return sum(len(name.encode()) + 2 for name in shown.ranked)

    def from_reply(self, value: Any, shown: Shown, labels: LabelSet) -> list[str]:
        known = {name.casefold(): name for name in shown.ranked} | {name: name for name in shown.ranked}
        written = [str(each).strip() for each in value] if isinstance(value, list) else []
        order = [known.get(name) or known.get(name.casefold(), "") for name in written]
        if sorted(order) != sorted(shown.ranked):
            raise Unreadable("The reply's ranking does not name each candidate once.")
        return order

    def describe(self, answer: Answer, text: str) -> str:
        return " > ".join(answer[self.key])

    def from_form(self, form: QueryDict) -> Answer:
        return {self.key: form.getlist(self.field)}

    def scoring(self) -> RankingScoring:
        return RankingScoring(self.key)
