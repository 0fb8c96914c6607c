"""The several controls of a config as a project's questions, matched by `from_name`."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from apps.formats import questions, values
from apps.formats.doubts import Choice, Doubt
from apps.formats.label_studio import results
from apps.formats.layers import which_question
from apps.formats.mapping.choices import Role, for_question
from apps.formats.objects import JsonRow, key_named
from apps.formats.records import ANSWERS, Answer, FormatError, ReadOptions, ReadQuestion
from apps.formats.values import RowError, listed, shown


@dataclass(frozen=True)
class Controls:
    """As `results.ResultReader`, for answers under "answers"."""

    asks: dict[str, tuple[str, str]]  # the key and the kind of each question, by from_name
    are_new: bool = False  # the project has no questions yet

    @property
    def name(self) -> str | None:
        """The control that tells most about which key of the data is the text."""
        return min(self.asks, key=lambda name: self.asks[name][1] != "spans", default=None)

    @property
    def rankers(self) -> list[str]:
        return [name for name, (_, kind) in self.asks.items() if kind == "ranking"]

    def answer(
        self, result: Any, text: str, notes: Counter[str], empty: Collection[str] | None = None
    ) -> Answer | None:
        """An empty set has no result. `empty` has the keys for which there is one, where that is known."""
        given = defaultdict[str, list[JsonRow]](list)
        for each in values.mappings(result, "a result", "a result"):
            if each.get("type") == "relation":
                notes["relations not kept"] += 1
            elif (name := results.name_of(each)) in self.asks:
                given[name].append(each)
            else:
                notes[f"answers to the question {shown(name)} not kept"] += 1
        answer: Answer = {key: [] for key in empty or () if isinstance(key, str)}
        for name, (key, kind) in self.asks.items():
            if own := given[name]:
                answer[key] = self._value(name, kind, own, text, notes)
            elif empty is None and kind in ("labels", "spans") and not self.are_new:
                answer[key] = []
        answer = {key: value for key, value in answer.items() if value is not None}
        return {ANSWERS: answer} if answer else None

    def _value(self, name: str, kind: str, given: list[JsonRow], text: str, notes: Counter[str]) -> Any:
        if kind in ("text", "ranking"):
            value = results.plain_value([values.mapping(each.get("value"), "a result's value") for each in given], kind)
            return questions.Prose(value) if value and kind == "text" else value or None
        read_as = "spans" if kind == "spans" else "labels"
        [value] = (results.ResultReader(name, read_as).answer(given, text, notes) or {read_as: []}).values()
        if kind == "label" and len(value) > 1:
            raise RowError(f"{shown(name)} has the labels {listed(value)}, and its question takes one")
        is_one = kind == "label" or (kind == "labels" and self.are_new and len(value) == 1)
        return next(iter(value), None) if is_one else value


def controls_in(sample: list[JsonRow], options: ReadOptions, *, unsure: Collection[str] = ()) -> Controls:
    """The names in `unsure` may be data of the task, so nothing is asked about them. Raises Doubt or FormatError."""
    given = _values(sample)
    said = {key_named(name, given) or name: role for name, role in options.columns.items()}
    if layer := options.layer or options.label_column:
        if (name := key_named(layer, given)) is None:
            raise FormatError(
                f"The file answers no question {shown(layer)}, which --layer names. It has {listed(given)}."
            )
        given = {name: given[name]}
    kinds = {name: kind for name, own in given.items() if (kind := _kind(own))}
    kinds = {name: kind for name, kind in kinds.items() if said.get(name) not in (Role.IGNORED, Role.METADATA)}
    keys = {name: key for name, role in said.items() if name in kinds and (key := role.partition(":")[2])}
    if not options.questions:
        return Controls({name: (keys.get(name, name), kind) for name, kind in kinds.items()}, are_new=True)
    if unknown := set(keys.values()) - options.questions.keys():
        raise FormatError(f"The project has no question {shown(min(unknown))}. Check --column.")
    among = list(options.questions.values())
    for name in kinds.keys() - keys.keys():
        if (question := questions.named(name, among)) and question.key not in keys.values():
            keys[name] = question.key
    _match_the_rest(keys, kinds, given, options, unsure)
    asks = {name: (keys[name], options.questions[keys[name]].kind) for name in kinds if name in keys}
    for name, (key, kind) in asks.items():
        if not _fits(kinds[name], kind):
            raise FormatError(f"{shown(name)} holds {kinds[name]}, and the question {shown(key)} takes {kind}.")
    return Controls(asks)


def _match_the_rest(
    keys: dict[str, str],
    kinds: dict[str, str],
    given: dict[str, list[Any]],
    options: ReadOptions,
    unsure: Collection[str],
) -> None:
    def left(name: str) -> list[ReadQuestion]:
        """The questions that it could answer."""
        among = (each for each in options.questions.values() if options.question in (None, each.key))
        group = questions.LABELLED if kinds[name] == "labels" else [kinds[name]]
        return [each for each in among if each.key not in keys.values() and each.kind in group]

    for name in (name for name in kinds if name not in keys):
        labels = [label for value in given[name] for label in results.labels_in(value)]
        if len(known := [each for each in left(name) if questions.knows(each, labels)]) == 1:
            keys[name] = known[0].key
    open_names = [name for name in kinds if name not in keys and name not in unsure and left(name)]
    if options.question and len(open_names) > 1:
        raise which_question(open_names)
    for name in open_names:
        rivals = [each for each in open_names if kinds[each] == kinds[name]]
        if len(fitting := left(name)) == len(rivals) == 1 and (
            options.question or not fitting[0].labels or len(kinds) == 1
        ):
            keys[name] = fitting[0].key
        elif not options.ignore_answers:
            choices = [
                Choice(f"The question {shown(each.key)}", {"columns": {name: for_question(Role.ANSWER, each.key)}})
                for each in fitting
            ]
            none = Choice("None, so leave that out", {"columns": {name: Role.IGNORED.value}})
            raise Doubt(f"Neither names nor labels tell which question {shown(name)} answers.", [*choices, none])


def _values(sample: list[JsonRow]) -> dict[str, list[Any]]:
    """By from_name, in the config's order as far as the results show it."""
    found = defaultdict[str, list[Any]](list)
    for part in ("annotations", "predictions"):
        for result in (each for task in sample for each in results.results_of(task, part)):
            if result.get("type") != "relation":
                found[results.name_of(result)].append(result.get("value"))
    return found


def _kind(given: list[Any]) -> str | None:
    """Choices count as "labels", however many are made. JSON-MIN writes a TextArea's text as it does a choice."""
    for kind in ("text", "ranking"):
        if any(results.holds(value, kind) for value in given):
            return kind
    kinds = set(map(results.kind_of, given)) - {None}
    if "spans" in kinds or not kinds:
        return "spans" if kinds else None
    return "text" if questions.is_prose(Counter(it for value in given for it in results.labels_in(value))) else "labels"


def _fits(held: str, kind: str) -> bool:
    """A few short texts look like choices, and a few long choices like texts."""
    return held == kind or {held, kind} <= {"text", *questions.LABELLED}
