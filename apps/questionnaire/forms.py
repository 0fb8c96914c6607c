"""The page's form only gathers an entry of the questions file. `apps.questions.spec` checks it."""

import re
from itertools import count, takewhile
from typing import Any

from django import forms

from apps.core.forms import OverwritingForm
from apps.projects.forms import LinesField, offer
from apps.projects.models import Project
from apps.questions import kinds, spec
from apps.questions.models import RESERVED_KEYS, Question, Scale
from apps.questions.spec import SCALE, Entry

_TITLES = {
    "label": "One label",
    "labels": "Several labels",
    SCALE: "A scale",
    "text": "Free text",
    "ranking": "A ranking of parts",
    "spans": "Spans",
}
_BEFORE_DESCRIPTION = " | "


def shown_kind(question: Question) -> str:
    return question.kind_name if question.scale == Scale.NOMINAL else SCALE


def kind_title(kind: str) -> str:
    return _TITLES.get(kind, kind.capitalize())


def _has_labels(kind: str) -> bool:
    return kind == SCALE or kinds.load(kind).label_path is not None


def _line(most: int, **options: Any) -> forms.CharField:
    return forms.CharField(max_length=most, widget=forms.TextInput({"dir": "auto"}), **options)


class QuestionForm(OverwritingForm):
    prompt = _line(spec.MAX_PROMPT)
    help = forms.CharField(
        max_length=spec.MAX_HELP,
        required=False,
        widget=forms.Textarea({"rows": 2, "dir": "auto"}),
        help_text="Optional. Shown under the prompt.",
    )
    kind = forms.ChoiceField(label="Answer")
    labels = LinesField(
        required=False,
        help_text="One per line; on a scale, the lowest first. To describe one, write: mild | Rude, not hurtful",
    )
    labels_from_imports = forms.BooleanField(label="Imported files may bring new labels", required=False)
    low = _line(spec.MAX_END, label="Lowest means", required=False)
    high = _line(spec.MAX_END, label="Highest means", required=False)
    is_interval = forms.BooleanField(
        label="Interval: the labels are numbers, and their differences count", required=False
    )
    is_optional = forms.BooleanField(label="Optional: it may be left unanswered", required=False)
    key = _line(spec.MAX_KEY, required=False, help_text="Its name in files and reports. Default: a word of the prompt.")

    def __init__(self, project: Project, question: Question | None, data: Any = None, *, kept: str = "") -> None:
        """`kept` says why the question's key and kind cannot change."""
        super().__init__(data, initial=_initial(question) if question else {"kind": "label"})
        self._project, self._question = project, question
        names = [*_TITLES, *sorted(kinds.KINDS.keys() - _TITLES.keys())]
        if question and kept:
            names = ["label", SCALE] if shown_kind(question) in ("label", SCALE) else [question.kind_name]
            self.fields["key"].widget.attrs["readonly"] = True
            self.fields["key"].help_text = f"Its name in files and reports. It stays, because {kept}."
        self.kinds = [(name, kind_title(name), _has_labels(name)) for name in names]
        offer(self.fields["kind"], ((name, title) for name, title, _ in self.kinds))
        when = question.when if question else {}
        self._earlier = [
            each
            for each in takewhile(lambda each: each != question, project.question_list)
            if each.key in when or (each.label_list and not each.is_retired)
        ]
        for each in self._earlier:
            choices = [(name, name) for name in dict.fromkeys([*each.label_names, *when.get(each.key, ())])]
            self.fields[f"when_{each.pk}"] = forms.MultipleChoiceField(
                label=each.key, choices=choices, required=False, widget=forms.CheckboxSelectMultiple
            )
            self.initial[f"when_{each.pk}"] = when.get(each.key, [])

    @property
    def conditions(self) -> list[forms.BoundField]:
        return [self[f"when_{each.pk}"] for each in self._earlier]

    def entry(self) -> Entry:
        """From the fields that are valid so far. The page hides those that a kind has no use for, yet sends them."""
        given = self.cleaned_data
        kind, ends = given.get("kind", "label"), [given.get("low", ""), given.get("high", "")]
        labels = [self._label(line) for line in given.get("labels", ())] if _has_labels(kind) else []
        return {
            "key": given.get("key") or self._default_key(given.get("prompt", "")),
            "kind": kind,
            "prompt": given.get("prompt") or "Your question",
            "help": given.get("help"),
            "labels": labels,
            "labels_from_imports": given["labels_from_imports"] or not labels,
            "scale": Scale.INTERVAL.value if kind == SCALE and given["is_interval"] else None,
            "ends": ends if kind == SCALE and any(ends) else None,
            "required": not given["is_optional"],
            "when": {each.key: names for each in self._earlier if (names := given.get(f"when_{each.pk}"))},
        }

    def _label(self, line: str) -> dict[str, Any]:
        stored = {label.name: label for label in self._question.label_list} if self._question else {}
        # A stored label may have the separator in its name.
        whole = [name for name in stored if f"{line}{_BEFORE_DESCRIPTION}".startswith(name + _BEFORE_DESCRIPTION)]
        name = max(whole, key=len, default=line.partition("|")[0].strip())
        return {
            "name": name,
            "description": line.removeprefix(name).strip().removeprefix("|"),
            "retired": name in stored and stored[name].is_retired,
        }

    def _default_key(self, prompt: str) -> str:
        if self._question:
            return self._question.key
        taken = {*RESERVED_KEYS, *(each.key.lower() for each in self._project.question_list)}
        words = sorted(re.findall(r"\b[a-z]{2,40}\b", prompt.lower()), key=len, reverse=True)
        numbered = (key for number in count(len(self._project.question_list) + 1) if (key := f"q{number}") not in taken)
        return next((word for word in words if word not in taken), None) or next(numbered)


def _initial(question: Question) -> dict[str, Any]:
    lines = (_BEFORE_DESCRIPTION.join(filter(None, (each.name, each.description))) for each in question.label_list)
    return {
        "prompt": question.prompt,
        "help": question.help,
        "kind": shown_kind(question),
        "labels": "\n".join(lines),
        "labels_from_imports": question.kind.has_labels and question.takes_new_labels,
        **dict(zip(("low", "high"), question.ends or ("", ""), strict=True)),
        "is_interval": question.scale == Scale.INTERVAL,
        "is_optional": not question.is_required,
        "key": question.key,
    }


class FileForm(forms.Form):
    file = forms.FileField(label="A questions file, in YAML or JSON")
