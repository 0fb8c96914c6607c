"""Reading a chat model's reply. What can mean only one thing is accepted, and the rest is an abstention."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.formats.source import UNSTORABLE
from apps.prompts.messages import RATIONALE
from apps.prompts.prompt import Prompt
from apps.prompts.showing import Showing, restored
from apps.questions import answers
from apps.questions.kinds.kind import Unreadable
from apps.questions.label_set import LabelSet
from apps.questions.models import Question

LONGEST_RATIONALE = 2000  # characters
_THINKING = re.compile(r"<(think|thinking)>")
_FENCED = re.compile(r"```(?:[a-z]*\n|json)?(.*)```", re.S | re.I)
_OPENS_OBJECT = re.compile(r'\{\s*"')
_HEADING = re.compile(r"^\**(?:label|answer)\**:", re.I)
_DECORATION = "\"'“”‘’*` \n"
_TWO_ANSWERS = "The reply gives two different answers."


@dataclass(frozen=True)
class Reading:
    answer: Answer
    rationale: str | None = None
    probabilities: dict[str, float] | None = None  # by current label name


@dataclass(frozen=True)
class Abstained:
    reason: str  # one of a few fixed sentences, which quote nothing


def read_reply(
    text: str | None,
    prompt: Prompt,
    question: Question,
    item: Item,
    *,
    is_cut_short: bool = False,
    probabilities: Mapping[str, float] | None = None,
) -> Reading | Abstained:
    """`probabilities` are by label as the model saw them."""
    if is_cut_short:
        return Abstained("The reply was cut short by the limit on its length.")
    showing, labels = Showing(prompt, question, item), LabelSet(question)
    kind, offered = showing.question.kind, LabelSet(showing.question)
    by_id = {label.pk: label.name for label in question.label_list}
    # A label that was merged into another has lost its row, but that one remembers its name.
    current = {each.name: by_id.get(each.id) or labels.find(each.name) or each.name for each in prompt.labels}

    def as_stored(written: Any) -> Answer:
        answer = showing.arrangement.unmask({question.key: kind.from_reply(written, showing.shown, offered)})
        return answers.clean(kind.renamed(answer, current), text=item.text, labels=labels, parts=item.parts)

    try:
        # In this order, so that a "</think>" which the model copied from the item ends nothing.
        body = restored(_without_thinking((text or "").strip()))
        values, rationale = _values_in(body, showing.question, offered, item.text)
        first, *others = map(as_stored, values)
        if any(other != first for other in others):
            raise Unreadable(_TWO_ANSWERS)
        shares: dict[str, float] = {}
        for written, share in (probabilities or {}).items() if kind.has_labels else ():
            name = kind.labels_in(as_stored(written))[0]
            shares[name] = min(1.0, shares.get(name, 0) + share)
    except Unreadable as unreadable:
        return Abstained(str(unreadable))
    except (Refused, RecursionError):
        return Abstained("The reply's answer is not a valid one for this question.")
    return Reading(first, UNSTORABLE.sub("\ufffd", rationale).strip()[:LONGEST_RATIONALE] or None, shares or None)


def _without_thinking(reply: str) -> str:
    """A draft in the model's thoughts is not its answer. Some templates write the opening tag themselves."""
    opening = _THINKING.match(reply)
    closing = f"</{opening[1] if opening else 'think'}>"
    if opening or (closing in reply and not reply.startswith(("{", "```"))):
        reply = reply.partition(closing)[2].strip()
    if not reply:
        raise Unreadable("The reply is empty.")
    return reply


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields and fields[name] != value:
            raise Unreadable(_TWO_ANSWERS)
        fields[name] = value
    return fields


# Not strict, since models put real line breaks in strings.
_DECODER = json.JSONDecoder(object_pairs_hook=_fields, strict=False)


def _values_in(body: str, question: Question, offered: LabelSet, item_text: str) -> tuple[list[Any], str]:
    """Each value that the reply offers as its answer, and its rationale."""
    fenced = _FENCED.fullmatch(body)
    body, may_be_bare = fenced[1].strip() if fenced else body, question.kind.reply_may_be_bare
    undressed = _HEADING.sub("", body).removesuffix(".").strip(_DECORATION).removesuffix(".")
    for bare in (body, undressed) if may_be_bare else ():
        if offered.find(bare):
            return [bare], ""
    try:
        found = [_DECODER.decode(body)]
    except ValueError:
        if not (found := list(_objects_in(body, item_text))):
            raise Unreadable("The reply is neither JSON nor a label.") from None
    names = {question.kind_name, question.key.casefold(), "answer", "answers"} - {RATIONALE}
    values = [value for each in found for value in _named(each, names)]
    if not values and len(found) == 1 and question.kind.makes_disputes and not isinstance(found[0], dict | None):
        values = found  # a value alone; as free text it might be a refusal
    if not values:
        raise Unreadable("The reply holds no answer.")
    reasons = (each.get(RATIONALE) for each in found if isinstance(each, dict))
    return values, next((reason for reason in reasons if isinstance(reason, str)), "")


def _objects_in(prose: str, item_text: str) -> Iterator[Any]:
    """But not those that it only quotes from the item, as in a refusal to obey it."""
    end, planted = 0, "".join(item_text.split())
    while opening := _OPENS_OBJECT.search(prose, end):
        try:
            found, end = _DECODER.raw_decode(prose, opening.start())
        except ValueError:
            # An object inside a broken one, such as one span of many, must not pass for the answer.
            raise Unreadable("The reply's JSON is broken.") from None
        if "".join(prose[opening.start() : end].split()) not in planted:
            yield found


def _named(found: Any, names: Collection[str]) -> Iterator[Any]:
    """The values under any of these names, as in {"label": …} or {"answers": {KEY: …}}."""
    for name, value in found.items() if isinstance(found, dict) else ():
        if name.casefold() in names and value is not None:
            yield from list(_named(value, names)) or [value]
