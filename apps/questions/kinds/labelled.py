"""What the kinds that are answered with labels share."""

from itertools import zip_longest
from typing import Any

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from apps.formats.records import Answer
from apps.questions.kinds.kind import Dispute, Kind, Shown, Unreadable
from apps.questions.label_set import LabelSet

DIGITS = "1234567890"
TAKE_KEYS = ",.;"  # take the first, second or third annotator's answer


class LabelledKind(Kind):
    noun = "label"
    # The letters left out belong to the labelling and adjudication pages' own actions.
    label_keys = DIGITS + "qwtyiohjklzxb"

    def reply_tokens(self, shown: Shown) -> int:
        # No tokenizer needs more than a token for a byte.
        sizes = [len(name.encode()) + 2 for name in self.question.label_names]
        return max(sizes, default=0) if self.is_single else min(sum(sizes), 2000)

    def label_in_reply(self, written: Any, labels: LabelSet) -> str:
        if not isinstance(written, str | int | float) or not (found := labels.find(str(written))):
            raise Unreadable("The reply has a label that was not offered.")
        return found

    def describe(self, answer: Answer, text: str) -> str:
        return ", ".join(self.labels_in(answer)) or "no labels"

    def describe_briefly(self, answer: Answer) -> str:
        return ", ".join(f"“{name}”" for name in self.labels_in(answer)) or "no labels"

    def chips(self, answer: Answer) -> SafeString:
        """In the labels' order. An import's preview may have labels that do not exist yet, and those come last."""
        names = set(self.labels_in(answer))
        if not names:
            return format_html('<span class="chip hue-none">no {}s</span>', self.noun)
        known = {label.name: label.hue for label in self.question.label_list if label.name in names}
        hues = known | dict.fromkeys(sorted(names - known.keys()), "hue-none")
        return format_html_join(" ", '<span class="chip {1}" dir="auto">{0}</span>', hues.items())

    def ruling_context(self, dispute: Dispute) -> dict[str, Any]:
        votes: dict[str, list[str]] = {}  # by label, the letters of those who gave it
        for letter, answer in dispute.given.items():
            for name in self.labels_in(answer):
                votes.setdefault(name, []).append(letter)
        voted = [label for label in self.question.label_list if label.name in votes]
        given: dict[str, list[Any]] = {letter: [] for letter in dispute.given}
        for label in voted:
            for letter in votes[label.name]:
                given[letter].append(label)
        return {
            "given": [(letter, given[letter], key) for letter, key in zip_longest(given, TAKE_KEYS[: len(given)])],
            "votes": votes,
            "agreed": {name for name, letters in votes.items() if len(letters) == len(given)},
            "kept": self.labels_in(dispute.final) if dispute.final else [],
            "chosen": self.labels_in(dispute.initial) if dispute.initial else [],
        }
