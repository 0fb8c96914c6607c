"""The checked description of a question, which the questions file, the page and the API share."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from apps.core import limits
from apps.core.errors import Refused
from apps.core.wording import joined
from apps.formats.source import UNSTORABLE
from apps.questions import kinds
from apps.questions.label_set import LabelSet, check_name
from apps.questions.models import RESERVED_KEYS, Label, Question, Scale

MAX_QUESTIONS = 50
MAX_KEY, MAX_PROMPT, MAX_HELP, MAX_END, MAX_DESCRIPTION = 40, 300, 2000, 80, 300
SCALE = "scale"  # as a kind: one label on an ordinal scale
FIELDS = (
    *("key", "kind", "prompt", "help", "labels", "scale", "ends", "required", "when"),
    *("labels_from_imports", "retired"),
)
_LABEL_FIELDS = ("name", "description", "set_apart", "retired")
_UNSUPPORTED = ("attributes", "relations", "chains", "links")
# A key becomes part of JSON paths, column names and Django's lookups, which split at two underscores.
_KEY = re.compile(rf"(?!.*__)[A-Za-z][A-Za-z0-9_-]{{0,{MAX_KEY - 1}}}")
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

Entry = dict[str, Any]  # a question as the file has it, not yet checked


@dataclass(frozen=True)
class LabelSpec:
    """A field that is None was not given, so a stored label keeps what it has."""

    name: str
    description: str | None = None
    set_apart: bool | None = None
    retired: bool | None = None

    @property
    def columns(self) -> dict[str, Any]:
        given = {"description": self.description, "set_apart": self.set_apart, "is_retired": self.retired}
        return {"name": self.name} | {name: value for name, value in given.items() if value is not None}


@dataclass(frozen=True)
class QuestionSpec:
    key: str
    kind: str
    prompt: str
    help: str = ""
    labels: tuple[LabelSpec, ...] = ()
    scale: str = Scale.NOMINAL
    ends: list[str] = field(default_factory=list)
    required: bool = True
    when: dict[str, list[str]] = field(default_factory=dict)
    labels_from_imports: bool = False
    retired: bool = False

    @property
    def columns(self) -> dict[str, Any]:
        """Under the names that `Question` has for them."""
        same = ("key", "prompt", "help", "scale", "ends", "when", "labels_from_imports")
        renamed = {"kind_name": self.kind, "is_required": self.required, "is_retired": self.retired}
        return {name: getattr(self, name) for name in same} | renamed

    def unsaved(self) -> Question:
        question = Question(**self.columns)
        question.label_list = [Label(position=at, **label.columns) for at, label in enumerate(self.labels)]
        return question


def entry_of(question: Question) -> Entry:
    """A stored question as the file has it, without the fields that have their default."""
    entry: Entry = {"key": question.key, "kind": question.kind_name, "prompt": question.prompt}
    others = {
        "help": question.help,
        "scale": question.scale != Scale.NOMINAL and str(question.scale),
        "labels": [_label_entry(label) for label in question.label_list],
        "ends": question.ends,
        "when": question.when,
        "retired": question.is_retired,
    }
    entry |= {name: value for name, value in others.items() if value}
    if not question.is_required:
        entry["required"] = False
    is_open = question.takes_new_labels if question.project_id else question.labels_from_imports
    if question.kind.has_labels and is_open == bool(question.label_list):
        entry["labels_from_imports"] = is_open
    return entry


def _label_entry(label: Label) -> str | dict[str, Any]:
    given = {"description": label.description, "set_apart": label.set_apart, "retired": label.is_retired}
    more = {name: value for name, value in given.items() if value}
    return {"name": label.name, **more} if more else label.name


def check_count(entries: Any) -> None:
    if not isinstance(entries, list | tuple) or not entries:
        raise Refused("“questions” must be a list of one question or more.")
    if len(entries) > MAX_QUESTIONS:
        raise Refused(f"That makes {len(entries):,} questions, and a project can have {MAX_QUESTIONS}.")


def check_questions(entries: Any, stored: Sequence[Question] = ()) -> list[QuestionSpec]:
    """All of a project's questions, in order. With `stored`, their labels may go by a former name."""
    check_count(entries)
    keys = [entry.get("key") if isinstance(entry, Mapping) else None for entry in entries]
    existing = {question.key: question for question in stored}
    checked: dict[str, QuestionSpec] = {}
    for number, (key, entry) in enumerate(zip(keys, entries, strict=True), 1):
        try:
            spec = _question(entry, existing)
            if twin := next((each for each in checked if each.lower() == spec.key.lower()), None):
                raise Refused(f"There is already a question with the key “{twin}”.")
            checked[spec.key] = replace(spec, when=_when(entry.get("when"), spec, checked, keys, existing))
        except Refused as refusal:
            name = f"“{key}”" if isinstance(key, str) and _KEY.fullmatch(key) else number
            raise Refused(f"Question {name}: {refusal}") from refusal
    if all(spec.retired for spec in checked.values()):
        raise Refused("That would leave no question to ask. Add another, or bring one back, first.")
    return list(checked.values())


def _question(entry: Any, existing: Mapping[str, Question]) -> QuestionSpec:
    if not isinstance(entry, Mapping):
        raise Refused("It needs fields, as in {key: topic, kind: label}.")
    if asked := [name for name in _UNSUPPORTED if name in entry]:
        raise Refused(f"Spans cannot have {joined(asked, 'or')} in this version of Doubleread.")
    _check_names(entry, FIELDS)
    key = _key(entry.get("key"))
    kind, scale = _kind_and_scale(entry)
    question = Question(key=key, kind_name=kind, scale=scale)
    if scale != Scale.NOMINAL and not (question.kind.has_labels and question.kind.is_single):
        raise Refused(f"Only the kind “label” can have an {scale} scale, and this is “{kind}”.")
    labels = _labels(entry.get("labels"), question, existing.get(key))
    from_imports = _truth(entry, "labels_from_imports")
    return QuestionSpec(
        key=key,
        kind=kind,
        prompt=_line(entry.get("prompt"), "The prompt", MAX_PROMPT) or key,
        help=_text(entry.get("help"), "The help", MAX_HELP),
        labels=labels,
        scale=scale,
        ends=_ends(entry.get("ends"), scale),
        required=_truth(entry, "required") is not False,
        labels_from_imports=question.kind.has_labels and (not labels if from_imports is None else from_imports),
        retired=bool(_truth(entry, "retired")),
    )


def _check_names(fields: Mapping[Any, Any], known: Sequence[str]) -> None:
    for name, value in fields.items():
        if name not in known:
            # In YAML's {a: b, c}, a comma ends the text, and what follows it becomes a field with no value.
            advice = "Put a text that has a comma in quotes." if value in ("", None) else f"Use {joined(known, 'or')}."
            raise Refused(f"There is no field “{str(name)[:80]}”. {advice}")


def _key(given: Any) -> str:
    if not (key := _text(given, "The key", MAX_KEY)):
        raise Refused("It needs a key: a short name for its answers in files, such as “severity”.")
    if not _KEY.fullmatch(key):
        raise Refused(
            f"“{key}” cannot be a key. Begin with a letter from A to Z, and go on with those, digits, hyphens and "
            "single underscores."
        )
    if key in RESERVED_KEYS:
        raise Refused(f"Files use “{key}” for something else. Choose another key, such as “{key}_given”.")
    return key


def _kind_and_scale(entry: Mapping[str, Any]) -> tuple[str, str]:
    kind, scale = _text(entry.get("kind"), "The kind", 80), _text(entry.get("scale"), "The scale", 80)
    if kind not in (offered := [*kinds.KINDS, SCALE]):
        cause = f"There is no kind “{kind}”" if kind else "It needs a kind"
        raise Refused(f"{cause}. Choose from {joined(offered, 'or')}.")
    if scale and scale not in Scale.values:
        raise Refused(f"There is no scale “{scale}”. Choose from {joined(Scale.values, 'or')}.")
    if kind != SCALE:
        return kind, scale or Scale.NOMINAL.value
    if scale == Scale.NOMINAL:
        raise Refused("A scale is ordinal or interval. For labels that have no order, use the kind “label”.")
    return "label", scale or Scale.ORDINAL.value


def _labels(given: Any, question: Question, stored: Question | None) -> tuple[LabelSpec, ...]:
    if given in (None, [], (), {}):
        return ()
    if not question.kind.has_labels:
        raise Refused(f"The kind “{question.kind_name}” has no labels.")
    if isinstance(given, Mapping):
        given = [{"name": name, "description": description} for name, description in given.items()]
    if not isinstance(given, list | tuple):
        raise Refused("The labels must be a list, as in [yes, no].")
    if len(given) > limits.LABELS.value:
        raise Refused(f"It has {len(given):,} labels, which is over {limits.LABELS}.")
    question.label_list = []
    seen, renamed, labels = LabelSet(question, may_grow=True), stored.current_names if stored else {}, []
    for label in map(_label, given):
        label = replace(label, name=renamed.get(label.name, label.name))
        check_name(question, label.name)
        if twin := seen.find(label.name):
            raise Refused(f"It has the label “{twin}” twice.")
        labels.append(replace(label, name=seen.resolve(label.name)))
    if all(label.retired for label in labels):
        raise Refused("All its labels are retired.")
    return tuple(labels)


def _label(given: Any) -> LabelSpec:
    if not isinstance(given, Mapping):
        given = {"name": given}
    elif len(given) == 1 and "name" not in given:
        given = dict(zip(("name", "description"), *given.items(), strict=True))
    _check_names(given, _LABEL_FIELDS)
    name, description = _text(given.get("name"), "A label"), given.get("description")
    if description is not None:
        description = _line(description, f"The description of “{name[:80]}”", MAX_DESCRIPTION)
    return LabelSpec(name, description, _truth(given, "set_apart"), _truth(given, "retired"))


def _ends(given: Any, scale: str) -> list[str]:
    if given in (None, [], ()):
        return []
    if scale == Scale.NOMINAL:
        raise Refused("Only an ordinal or interval scale has ends.")
    ends = [_line(end, "An end", MAX_END) for end in given] if isinstance(given, list | tuple) else []
    if len(ends) != 2 or not all(ends):
        raise Refused("Name both ends of the scale, the lowest first, as in [harmless, very harmful].")
    return ends


def _when(
    given: Any,
    spec: QuestionSpec,
    earlier: Mapping[str, QuestionSpec],
    keys: Sequence[Any],
    existing: Mapping[str, Question],
) -> dict[str, list[str]]:
    if not isinstance(given, Mapping | None):
        raise Refused("“when” names an earlier question and its labels, as in {severity: [mild, strong]}.")
    when = {}
    for key, names in (given or {}).items():
        if key == spec.key:
            raise Refused("It cannot depend on itself.")
        if key not in earlier:
            cause = "which has to come before it" if key in keys else "and there is no such question"
            raise Refused(f"It depends on “{str(key)[:80]}”, {cause}.")
        if earlier[key].retired and not spec.retired:
            raise Refused(f"It depends on “{key}”, and would never be asked while that is retired.")
        names = names if isinstance(names, list | tuple) else [names]
        when[key] = _condition(names, earlier[key].unsaved(), existing.get(key))
    return when


def _condition(names: Sequence[Any], earlier: Question, stored: Question | None) -> list[str]:
    if not earlier.kind.has_labels:
        raise Refused(f"It cannot depend on “{earlier.key}”, which has no labels.")
    if not 0 < len(names) <= limits.LABELS.value:
        raise Refused(f"Say after which labels of “{earlier.key}” it is asked.")
    labels, renamed, found = LabelSet(earlier), stored.current_names if stored else {}, []
    for name in (_text(each, "A label under “when”") for each in names):
        label = labels.find(renamed.get(name, name))
        if label is None and not earlier.labels_from_imports:
            has = joined(earlier.label_names[:12]) or "none"
            raise Refused(f"It depends on “{name[:80]}”, which is no label of “{earlier.key}”. That has {has}.")
        check_name(earlier, label or name)
        found.append(label or name)
    return list(dict.fromkeys(found))


def _text(given: Any, what: str, most: int | None = None) -> str:
    if not isinstance(given, str | int | float | None):
        raise Refused(f"{what} must be a text. In YAML, put one that has a colon or brackets in quotes.")
    text = "" if given is None else str(given).lower() if isinstance(given, bool) else str(given)
    text = text.replace("\r\n", "\n").strip()
    if UNSTORABLE.search(text):
        raise Refused(f"{what} holds a character that cannot be stored, such as a NUL.")
    if most and len(text) > most:
        raise Refused(f"{what} has {len(text):,} characters, and the limit is {most:,}.")
    return text


def _line(given: Any, what: str, most: int) -> str:
    return re.sub(r"\s*\n\s*", " ", _text(given, what, most))


def _truth(fields: Mapping[str, Any], name: str) -> bool | None:
    if (given := fields.get(name)) is None or isinstance(given, bool):
        return given
    if isinstance(given, str) and given.lower() in _TRUTHS:
        return _TRUTHS[given.lower()]
    raise Refused(f"“{name}” must be true or false.")
