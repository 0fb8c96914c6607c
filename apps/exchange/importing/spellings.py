"""A file's spellings of labels. Sure twins become one label, and near twins are asked about."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from apps.core.errors import Refused
from apps.core.numbers import with_decimal_point
from apps.core.wording import counted
from apps.exchange.importing.options import ImportOptions
from apps.formats.doubts import Choice, Doubt
from apps.formats.records import FormatError
from apps.questions.label_set import LabelSet
from apps.questions.models import Question, Scale
from apps.questions.twins import NearTwins, plain, sure_key

_MOST_UNKNOWN = 1000  # spellings remembered; a column of free text has one for each row
_MOST_NAMED = 20


class UnknownLabel(Refused):
    def __init__(self, message: str, spelling: str) -> None:
        super().__init__(message)
        self.spelling = spelling


class FileLabels(LabelSet):
    """Until the file has been read, a new label goes by its first spelling. `renames` then gives the best one."""

    def __init__(self, question: Question, options: ImportOptions) -> None:
        super().__init__(question, may_grow=question.takes_new_labels)
        self._kept = {self._match_key(name) for name in options.keep_labels}
        self._scope = f"{question.key}:" if question.project.has_several_questions else ""
        self._read_as = {self._match_key(spelling): label for spelling, label in self._own(options.read_as)}
        stored = question.current_names | {name: name for name in reversed(question.label_names)}
        self._twins = {sure_key(spelling): label for spelling, label in stored.items()}
        self.are_exported = False  # so they were the labels of a project, each apart from the others
        self._labels: dict[str, str] = {}  # by spelling
        self._uses, self._unknown = Counter[str](), Counter[str]()  # likewise

    def _own(self, read_as: list[str]) -> Iterator[tuple[str, str]]:
        """Of several questions, KEY:SPELLING=LABEL is for one, and SPELLING=LABEL for each that can have the label."""
        scopes = tuple(f"{each.key}:" for each in self.question.project.question_list) if self._scope else ()
        for given in read_as:
            if not given.startswith(scopes):
                spelling, label = pair(given)
                yield from [(spelling, label)] if not scopes or self.may_grow or self.find(label) else []
            elif given.startswith(self._scope):
                yield pair(given.removeprefix(self._scope))

    def _reading(self, pairs: dict[str, str]) -> dict[str, list[str]]:
        return {"read_as": [f"{self._scope}{name}={label}" for name, label in pairs.items()]}

    def resolve(self, name: str, times: int = 1) -> str:
        label = self._labels.get(name) or self._labels.setdefault(name, self.label_for(name))
        self._uses[name] += times
        return label

    def _meant(self, name: str) -> str:
        return self._read_as.get(self._match_key(name), name)

    def label_for(self, name: str) -> str:
        """As `resolve`, without counting a use."""
        meant = self._meant(name)
        is_kept = self._match_key(meant) in self._kept
        if label := self.find(meant) or (not is_kept and self._twins.get(sure_key(meant))):
            return label
        try:
            label = super().resolve(meant)
        except Refused as refusal:
            if self.may_grow or not meant.strip():
                raise
            if meant in self._unknown or len(self._unknown) < _MOST_UNKNOWN:
                self._unknown[meant] += 1
            raise UnknownLabel(str(refusal), meant[:80]) from None
        if not is_kept:
            self._twins[sure_key(label)] = label
        return label

    def renames(self) -> dict[str, str]:
        """For new labels, the plainest spelling and then the most frequent, where that did not come first."""
        spellings, uses = defaultdict(list), Counter[str | float]()
        for spelling, label in self._labels.items():
            meant = self._meant(spelling).strip()
            spellings[label].append(meant if self.question.scale == Scale.NOMINAL else with_decimal_point(meant))
            uses[self._match_key(meant)] += self._uses[spelling]
        best = {
            label: min([label, *spellings[label]], key=lambda it: (it != plain(it), -uses[self._match_key(it)]))
            for label in self.added
        }
        return {label: name for label, name in best.items() if name != label}

    def _read(self) -> dict[str, str]:
        """The label that each spelling ends as."""
        renames = self.renames()
        return {spelling: renames.get(label, label) for spelling, label in self._labels.items()}

    def remarks(self) -> list[str]:
        pairs = {
            self._match_key(spelling): f"“{spelling.strip()}” as “{label}”"
            for spelling, label in self._read().items()
            if self._match_key(spelling) != self._match_key(label)
            and (self._match_key(spelling) not in self._former or self._meant(spelling) != spelling)
        }
        return (
            [f"{under(self.question)}Spellings read as another label: {listed(list(pairs.values()))}."] if pairs else []
        )

    def refuse_near_twins(self, *, skip_bad: bool) -> None:
        if self.are_exported and self.may_grow:
            self._refuse_to_merge()
            if not self._exact:
                return
        uses = Counter[str]()
        for spelling, label in self._read().items():
            uses[label] += self._uses[spelling]
        if self.may_grow:
            found = dict(self._near_twins(uses))
        else:
            uses += self._unknown
            found = {} if skip_bad else dict(self._mistaken_labels())
        if not found:
            return
        (name, label), *others = found.items()
        beside = f"the project’s label “{label}”" if label in self._exact else f"“{label}”"
        beside += f" ({counted(uses[label], 'time')})" if uses[label] else ""
        question = (
            f"{under(self.question)}“{name}” ({counted(uses[name], 'time')}) is very like {beside}. Are they one label?"
        )
        choices = [Choice(f"Read “{name}” as “{label}”", self._reading({name: label}))]
        if self.may_grow:
            choices.append(Choice(f"“{name}” is a label of its own", {"keep_labels": [name]}))
        else:
            question += f" If they are not, first add “{name}” under Settings › Labels."
        if others:
            question += f" Also alike: {listed([f'“{one}” and “{other}”' for one, other in others])}."
        if 0 < len(others) <= _MOST_NAMED:
            choices.append(Choice("Each of these pairs is one label", self._reading(found)))
        if others and self.may_grow:
            choices.append(Choice("All of these are labels of their own", {"keep_labels": list(found)}))
        raise Doubt(question, choices)

    def _refuse_to_merge(self) -> None:
        """Exporting and importing must lose nothing, so even sure twins need a word."""
        merged = {name: label for name, label in self._read().items() if self._meant(name) == name}
        merged = {name: label for name, label in merged.items() if not self.is_same(name, label)}
        if merged := {name: label for name, label in merged.items() if self._match_key(name) not in self._former}:
            pairs = listed([f"“{name}” and “{label}”" for name, label in merged.items()])
            raise Doubt(
                f"This export has labels that differ only in how they were typed: {pairs}. Should they stay apart?",
                [
                    Choice("They stay apart, as they were", {"keep_labels": list(merged)}),
                    Choice("Each such pair is one label", self._reading(merged)),
                ],
            )

    def _near_twins(self, uses: Counter[str]) -> Iterator[tuple[str, str]]:
        """Each new label that may stand for another, with that other."""
        settled = self._kept | {self._match_key(label) for label in self._read_as.values()}
        if not (new := [name for name in uses if name not in self._exact and self._match_key(name) not in settled]):
            return
        # The project's own labels first, then the most used, so that two spellings never point at each other.
        ranked = sorted(
            dict.fromkeys([*self.question.label_names, *uses]),
            key=lambda it: (it not in self._exact, self._match_key(it) not in settled, -uses[it], len(it)),
        )
        twins, rank = NearTwins(ranked), {name: at for at, name in enumerate(ranked)}
        suspects = set[str]()
        for name in sorted(new, key=rank.__getitem__):
            frequent = uses[name] * min(10, 2 * uses[name])
            near = [label for label in twins.variants(name) if self._match_key(label) not in self._kept]
            # A stored label that the file never uses may be spelt this way throughout.
            near += [label for label in twins.mistyped(name) if not 0 < uses[label] < frequent]
            if near := [label for label in near if rank[label] < rank[name] and label not in suspects]:
                suspects.add(name)
                yield name, min(near, key=rank.__getitem__)

    def _mistaken_labels(self) -> Iterator[tuple[str, str]]:
        """Each unknown spelling that is near one of the project's labels, or is a habitual short form of one."""
        labels = self.question.label_names if self._unknown else []
        twins, keys = NearTwins(labels), {label: sure_key(label) for label in labels}
        for name, times in self._unknown.items():
            start = sure_key(name)
            longer = [label for label, key in keys.items() if key.startswith(start) and key[len(start) :].isalpha()]
            is_short_form = times > 1 and len(longer) == 1 and start.isalpha()
            near = [*twins.variants(name), *twins.mistyped(name), *(longer if is_short_form else ())]
            if near and self._match_key(name) not in self._kept:
                yield name.strip(), near[0]


def under(question: Question) -> str:
    """To begin a message with, where there are several questions."""
    return f"Under “{question.key}”: " if question.project.has_several_questions else ""


def pair(given: str) -> tuple[str, str]:
    # Twins may hold an = themselves, as <=5 does. The middle one then parts them.
    marks = [at for at, character in enumerate(given) if character == "="]
    at = marks[len(marks) // 2] if marks else 0
    if not (given[:at].strip() and given[at + 1 :].strip()):
        raise FormatError(f"“{given[:80]}” does not say which spelling stands for which. Put = between the two.")
    return given[:at], given[at + 1 :]


def listed(phrases: list[str]) -> str:
    more = len(phrases) - _MOST_NAMED
    return "; ".join(phrases[:_MOST_NAMED]) + (f"; and {more:,} more" if more > 0 else "")
