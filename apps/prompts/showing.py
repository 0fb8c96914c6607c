"""One item as a chat model is shown it: what an annotator would see, as data that cannot pass for anything else."""

import json
import re
from functools import cached_property
from itertools import groupby
from typing import Any

from apps.core.candidates import Part
from apps.corpus import arrangement, drawing
from apps.corpus.models import Item
from apps.projects.models import Layout
from apps.prompts.prompt import Example, Prompt, digest_of
from apps.questions.kinds.kind import Shown
from apps.questions.models import Label, Question

_READER = 0  # candidates are shuffled for each reader, and no person has this id
_AROUND_MENTION = 60  # characters
_JOINER = "\u2060"  # invisible, and ignored when quotations are aligned
# The first character of what servers' tokenizers take for a special token: <|im_end|>, </s>, [INST] and the like.
_OPENS_TOKEN = re.compile(
    r"<(?=[|｜]|/?[\w:▁]+[|｜]>|/?(?:s|bos|eos|pad|unk|sop|eop|think|SYS|\w+[_:]\w+)>)"
    r"|\[(?=/?(?:INST|THINK|ARGS|gMASK|[A-Z]+_[A-Z_]+)\])"
)
_BROKEN_TOKEN = re.compile(rf"(?<=[<\[])(?:{_JOINER}|\\u2060)")


def defused(text: str) -> str:
    """With the special tokens of chat templates broken, so that they stay text."""
    return _OPENS_TOKEN.sub(rf"\g<0>{_JOINER}", text)


def restored(reply: str) -> str:
    """Undo `defused` in what the model has copied."""
    return _BROKEN_TOKEN.sub("", reply)


def _as_frozen(prompt: Prompt, question: Question) -> Question:
    """A copy with the prompt's labels, in a copy of its project. Never save it."""
    frozen = question.project.about(question.key).question
    frozen.forget_labels()
    frozen.label_list = [
        Label(pk=each.id, name=each.name, description=each.description, position=position)
        for position, each in enumerate(prompt.labels)
    ]
    return frozen


class Showing:
    def __init__(self, prompt: Prompt, question: Question, item: Item | Example) -> None:
        self._item, self._meta_keys = item, prompt.shown_meta
        # Read once on the caller's questions, and not again on every copy.
        for each in question.project.question_list:
            each.label_list  # noqa: B018
        self.frozen = _as_frozen(prompt, question)
        self.arrangement = arrangement.for_reader(self.frozen.project, item, _READER)
        self.question = self.arrangement.masked_project.question  # with titles for the candidates' names

    @cached_property
    def _parts(self) -> list[Part]:
        """In the order shown."""
        places = {part["id"]: at for at, each in enumerate(self.arrangement.candidates) for part in each.parts}
        runs = groupby(self._item.parts or (), lambda part: part["id"] in places)
        return [part for _, run in runs for part in sorted(run, key=lambda part: places.get(part["id"], 0))]

    @cached_property
    def shown(self) -> Shown:
        ranked = [title for title, _ in self.arrangement.titled] or [part["id"] for part in self._parts]
        return Shown(self._item.text, [(part["start"], part["end"]) for part in self._parts], ranked)

    def as_data(self) -> str:
        """Its tags end in a hash of all that they enclose, so nothing inside can close or imitate one."""
        item = self._item
        meta = {key: item.meta[key] for key in self._meta_keys if item.meta.get(key) not in (None, "")}
        speakers = [[part["id"], part["speaker"]] for part in self._parts]
        code = digest_of([item.text, meta, speakers])[:10]

        def tagged(tag: str, content: str, gap: str = "\n", **attributes: Any) -> str:
            written = "".join(f" {name}={_json(value)}" for name, value in attributes.items() if value)
            return f"<{tag}-{code}{written}>{gap}{content}{gap}</{tag}-{code}>"

        blocks = [
            tagged("context", value if isinstance(value, str) else _json(value), "", name=key)
            for key, value in meta.items()
        ]
        blocks += [tagged(tag, text, **attributes) for tag, text, attributes in self._described_parts] or [item.text]
        if item.mention:
            start, end = item.mention
            before, after = item.text[max(0, start - _AROUND_MENTION) : start], item.text[end : end + _AROUND_MENTION]
            blocks.append(tagged("excerpt", before + tagged("highlighted", item.text[start:end], "") + after))
        return tagged("item", "\n".join(blocks))

    @cached_property
    def _described_parts(self) -> list[tuple[str, str, dict[str, Any]]]:
        """Each part's tag, text and attributes."""
        item, project = self._item, self.frozen.project
        if not self._parts:
            return []
        titles, layout = (
            drawing.titles(project, item, self.arrangement),
            drawing.layout_of(project, item, self.arrangement),
        )
        rivals = {part["id"] for each in self.arrangement.candidates for part in each.parts}
        is_ranked = self.question.kind.ranks_parts and not rivals
        judged = drawing.judged_part(item) if layout == Layout.TURNS and not is_ranked else None
        described = []
        for part in self._parts:
            tag = "candidate" if part["id"] in rivals else "section" if layout == Layout.SECTIONS else "turn"
            named = {"name": part["id"], "speaker": part["speaker"]} if is_ranked else {"name": titles[part["id"]]}
            described.append((tag, item.text[part["start"] : part["end"]], named | {"judged": part is judged}))
        return described

    @property
    def note(self) -> str:
        """What the page tells a person by its layout."""
        notes = ["The excerpt shows which words are highlighted."] if self._item.mention else []
        if any(attributes["judged"] for _, _, attributes in self._described_parts):
            notes.append("Answer about the turn that is marked as judged. The other turns are its context.")
        if self.arrangement.order:
            notes.append("The candidates are in a random order.")
        return " ".join(notes)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
