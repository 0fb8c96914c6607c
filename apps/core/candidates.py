"""Which of an item's parts are rival candidates, and which labels name them."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby
from string import ascii_lowercase, digits
from typing import Any

Part = dict[str, Any]

MOST_CANDIDATES = 26
_STEM = (
    "(?:model|response|reply|answer|candidate|output|completion|generation|summary|translation|option|system|assistant)"
)
_CANDIDATE = re.compile(rf"{_STEM}[\W_]?(?:[a-z]|\d\d?)|chosen|rejected", re.I)
_PROMPT = re.compile(
    r"(?:user|human|prompt|prompter|question|query|instruction|input|context|source|article|document|reference)[\W_]?\d*"
    r"|system|system[\W_]prompt|tool|function|q\d*",
    re.I,
)
_MARKS = (list(ascii_lowercase), [str(number) for number in range(1, MOST_CANDIDATES + 1)])
_PLACES = (("first", "second", "third", "fourth", "fifth"), ("left", "right"))


@dataclass(frozen=True)
class Candidate:
    name: str  # its speaker, or the id of its only part
    parts: tuple[Part, ...]  # one for each round of the conversation

    @property
    def names(self) -> list[str]:
        return [self.name, *(part["id"] for part in self.parts)]

    @property
    def part_id(self) -> str:
        """The id that stands for it in a ranking: that of its last part."""
        return self.parts[-1]["id"]


@dataclass(frozen=True)
class Family:
    """Labels that say the same of each candidate, such as “A is better” and “B is better”."""

    before: str
    after: str
    labels: tuple[str, ...]  # one for each candidate, in the candidates' order


def find(
    parts: Sequence[Part], label_sets: Collection[Sequence[str]] = (), *, expected: bool = False
) -> list[Candidate]:
    """In the item's order, or none. Unless they are `expected`, it takes a sign: their names, or labels that name them.

    Without one, three people talking would be taken for a question and two rival replies.
    """
    replies = [part for part in parts if not _is_prompt(part)]
    if len(replies) < 2:
        return []
    # Turns are often numbered, and so are scales.
    label_sets = [[label for label in names if not label.isdigit()] for names in label_sets]
    labels = {label.casefold() for names in label_sets for label in names}
    labelled = [part for part in replies if not labels.isdisjoint(name.casefold() for name in _names(part))]
    if found := _grouped(parts, [part for part in replies if any(map(_CANDIDATE.fullmatch, _names(part)))]):
        return found
    found = _grouped(parts, labelled)
    if found and (expected or _cannot_be_a_dialogue(parts, found)):
        return found
    found = _grouped(parts, replies)
    if found and not expected:
        is_named = any(families(found, names) for names in label_sets)
        is_lettered = all(len(each.parts) == 1 and each.part_id.lower() in _MARKS[0] for each in found)
        is_one_voice = len({part["speaker"] for each in found for part in each.parts}) == 1
        if not (_cannot_be_a_dialogue(parts, found) and (is_named or (is_lettered and is_one_voice))):
            return []
    return found


def _names(part: Part) -> list[str]:
    return [name for name in (part["speaker"], part["id"]) if name]


def _is_prompt(part: Part) -> bool:
    return not _CANDIDATE.fullmatch(part["id"]) and any(map(_PROMPT.fullmatch, _names(part)))


def _cannot_be_a_dialogue(parts: Sequence[Part], found: list[Candidate]) -> bool:
    """They answer a prompt that they share, or do not have speakers of their own."""
    return found[0].parts[0] is not parts[0] or len({each.parts[0]["speaker"] for each in found}) == 1


def _grouped(parts: Sequence[Part], rivals: list[Part]) -> list[Candidate]:
    """The last run of rivals, each with its parts in earlier rounds: those of its speaker, or "a1" for "a2"."""
    ids = {part["id"] for part in rivals}
    runs = [list(run) for is_rival, run in groupby(parts, lambda part: part["id"] in ids) if is_rival]
    if not runs or not 2 <= len(runs[-1]) <= MOST_CANDIDATES:
        return []
    for voice_of in (_speaker, _id_without_round):
        voices = list(map(voice_of, runs[-1]))
        if all(voices) and len(set(voices)) == len(voices):
            rounds = [part for run in runs if sorted(map(voice_of, run)) == sorted(voices) for part in run]
            own = [tuple(part for part in rounds if voice_of(part) == voice) for voice in voices]
            return [Candidate(each[-1]["speaker" if voice_of is _speaker else "id"], each) for each in own]
    return [Candidate(part["id"], (part,)) for part in runs[-1]]


def _speaker(part: Part) -> str:
    return part["speaker"] or ""


def _id_without_round(part: Part) -> str:
    return part["id"].rstrip(digits)


def named(parts: Sequence[Part], names: Sequence[str]) -> list[Candidate]:
    """The candidates that a recorded order names, in that order. None if it no longer fits the parts."""
    known = {name: each for each in find(parts, expected=True) for name in each.names}
    own = [tuple(part for part in parts if name in _names(part)) for name in names]
    found = [known.get(name) or Candidate(name, its) for name, its in zip(names, own, strict=True)]
    return found if all(own) and len({each.part_id for each in found}) == len(found) else []


def reworded(text: str, found: Sequence[Candidate], titles: Sequence[str]) -> str:
    """With each candidate's title wherever a prompt names it, as "model_b", "Reply B" or "the second answer" do.

    A question such as "How helpful is Reply B?" is then about the same candidate for every reader.
    """
    patterns = []
    for place, (each, letter, number) in enumerate(zip(found, *_marks(found), strict=True)):
        # "A" may begin a sentence, and "I" is a word anywhere.
        alone = {"a": r"(?<=[a-z,] )A|A(?=\W*$| (?:is|much|better|wins))", "i": "(?!)"}.get(letter, letter.upper())
        ways = [rf"{_STEM}(?:[\W_]?(?-i:{letter.upper()})|_{letter}|[\W_]?{number})", f"(?-i:{alone})"]
        ways += [f"(?:the )?{ordinal} {_STEM}" for ordinal in _PLACES[0][place : place + 1]]
        ways += [_spelt(each.name)] if len(each.name) > 1 and not each.name.isdigit() else []
        patterns.append("|".join(ways))
    # The longest name first, so that "gpt-4" is not found in "gpt-4-mini".
    order = sorted(range(len(found)), key=lambda place: -len(found[place].name))
    pattern = _whole_word("|".join(f"({patterns[place]})" for place in order))
    return pattern.sub(lambda match: titles[order[(match.lastindex or 1) - 1]], text)


def _marks(found: Sequence[Candidate]) -> list[list[str]]:
    """Their letters, and their numbers: their own if they have them, as "model_b" does, and else by their places."""
    endings = [each.name[-1].lower() for each in found if _CANDIDATE.fullmatch(each.name) or len(each.name) == 1]
    return [endings if sorted(endings) == marks[: len(found)] else marks[: len(found)] for marks in _MARKS]


def _whole_word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.I)


def _spelt(name: str) -> str:
    """A pattern by which “Model A” is “model_a”."""
    return r"[\W_]?".join(map(re.escape, re.findall(r"[^\W_]+", name))) or re.escape(name)


def _ways_to_name(found: Sequence[Candidate]) -> list[tuple[list[str], str | None]]:
    """Each way has a pattern for every candidate, and perhaps one for a label that shows it to mean something else."""
    count, ways = len(found), []
    for names in zip(*(each.names for each in found), strict=False):
        # A scale from 1 to 5 does not name the parts 1 and 2.
        beyond = str(max(map(int, names)) + 1) if all(re.fullmatch(r"\d{1,9}", name) for name in names) else None
        ways.append(([_spelt(name) for name in names], beyond))
    for own, marks, stem in zip(_marks(found), _MARKS, ("?", ""), strict=True):
        patterns = [rf"(?:{_STEM}[\W_]?){stem}{mark}" for mark in (*own, *marks[count : count + 1])]
        ways.append((patterns[:count], "".join(patterns[count:])))
    ways += [(list(places[:count]), "".join(places[count : count + 1])) for places in _PLACES if count <= len(places)]
    return ways


def families(found: Sequence[Candidate], labels: Sequence[str]) -> list[Family]:
    """A label names a candidate only if every other candidate has a label that says the same of it."""
    result, left = [], list(labels)
    for patterns, beyond in _ways_to_name(found) if found and labels else ():
        wordings: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
        for index, pattern in enumerate([*patterns, beyond] if beyond else patterns):
            search = _whole_word(pattern).search
            for label in left:
                if match := search(label):
                    wordings[label[: match.start()], label[match.end() :]][index] = label
        for (before, after), said in wordings.items():
            own = tuple(said.get(index, "") for index in range(len(found)))
            if len(said) == len(set(own)) == len(found) and all(label in left for label in own):
                result.append(Family(before, after, own))
                left = [label for label in left if label not in own]
    return result
