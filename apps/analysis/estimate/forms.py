from collections.abc import Mapping
from typing import Any

from django import forms

from apps.analysis.corrected import shown_source
from apps.analysis.estimate.estimating import EstimateSpec
from apps.analysis.verdict.judging import DEFAULT_EPSILON
from apps.core.errors import Refused
from apps.core.numbers import as_number
from apps.core.wording import joined
from apps.projects.models import Project
from apps.questions.models import Question, Scale
from apps.taggers import sources
from apps.taggers.queries import trained_labels


def why_impossible(question: Question) -> str:
    if not question.kind.has_labels:
        return f"An estimate is of a label’s rate or a scale’s mean, and each answer here is a {question.kind.noun}."
    return "" if trained_labels(question) else "This question has no labels yet."


def _has_mean(question: Question) -> bool:
    return question.kind.is_single and all(as_number(name) is not None for name in trained_labels(question))


def _choice(title: str, names: list[str], what: str, empty: str, about: str = "") -> forms.ChoiceField:
    """It may be left empty only if `empty` names that choice."""
    known = joined(names[:30], "or").replace("%", "%%")
    advice = f"Choose {known}." if names else "There is none."
    errors = {"invalid_choice": f"“%(value).80s” is not {what}. {advice}", "required": advice.replace("%%", "%")}
    choices = [("", empty)] * bool(empty) + [(name, name) for name in names]
    return forms.ChoiceField(label=title, choices=choices, required=not empty, help_text=about, error_messages=errors)


class EstimateForm(forms.Form):
    """For the page, the command and the API alike. Only the page takes a rate's width in percentage points."""

    def __init__(self, project: Project, given: Mapping[str, Any], *, is_page: bool = False) -> None:
        question, labels = project.question, trained_labels(project.question)
        data = {name: value for name, value in given.items() if value is not None}
        if label := data.get("label"):
            data["label"] = question.current_names.get(label, label)
        elif is_page and not (_has_mean(question) and ("label" in data or question.scale != Scale.NOMINAL)):
            data["label"] = labels[0]
        if not data.get("tagger") and (shown := shown_source(question)):
            data["tagger"] = shown.name
        super().__init__({"epsilon": DEFAULT_EPSILON} | data)
        self._question, self._is_page = question, is_page
        taggers = [(each.name, each.name) for each in sources.of_question(question)] or [("", "None yet")]
        columns, column = [name for name in project.meta_keys if name], "a metadata column"
        mean = "None: the scale’s mean" if _has_mean(question) else ""
        self.fields = {
            "label": _choice("Rate of", labels, "a label that counts here", mean),
            "tagger": forms.CharField(label="Tagger", required=False, widget=forms.Select(choices=taggers)),
            "by": _choice("By", columns, column, "All items together"),
            "cluster": _choice(
                "Cluster", columns, column, "None", "Such as the author. Items that share one are not independent."
            ),
            "assume_random": forms.BooleanField(
                label="The imported labels are a random sample",
                required=False,
                help_text="Only if their items were drawn at random from all of these.",
            ),
            "width": forms.FloatField(label="Wanted width", required=False),
            "epsilon": forms.FloatField(
                label="The alt-test’s ε",
                min_value=0,
                max_value=1,
                help_text="For the methods: 0.1 for a crowd, 0.15 for skilled readers, 0.2 for experts.",
            ),
        }

    def clean_tagger(self) -> sources.Source | None:
        try:
            return sources.find(self._question, name) if (name := self.cleaned_data["tagger"]) else None
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from refusal

    def clean_width(self) -> float | None:
        width, is_rate = self.cleaned_data["width"], bool(self.data.get("label"))
        whole = 100 if self._is_page and is_rate else 1
        if width is None or 0 < width < (whole if is_rate else float("inf")):
            return width and width / whole
        below = f" and below {whole}{'' if self._is_page else ', such as 0.05 for five points'}" if is_rate else ""
        raise forms.ValidationError(f"Give a width above 0{below}.")

    def clean(self) -> None:
        if (by := self.cleaned_data.get("by")) and by == self.cleaned_data.get("cluster"):
            self.add_error("cluster", "The cluster must be another column than the one of the groups.")

    def spec(self) -> EstimateSpec:
        return EstimateSpec(**self.cleaned_data)


def spec_of(project: Project, given: Mapping[str, Any], *, prefix: str = "") -> EstimateSpec:
    """Refuses what is wrong, naming each field after `prefix`."""
    if reason := why_impossible(project.question):
        raise Refused(reason)
    form = EstimateForm(project, given)
    if not form.is_valid():
        raise Refused("\n".join(f"{prefix}{name}: {errors[0]}" for name, errors in form.errors.items()))
    return form.spec()
