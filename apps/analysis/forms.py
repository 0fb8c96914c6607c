from collections.abc import Mapping
from typing import Any

from django import forms

from apps.analysis.spec import Analysis, AnalysisSpec, Basis, Origin
from apps.analysis.suggestions import first_choices
from apps.projects.models import Project
from apps.questions.models import Question
from apps.taggers.queries import trained_labels


def _choice(title: str, choices: list[Any], what: str, *, empty: str = "", about: str = "") -> forms.ChoiceField:
    errors = {"invalid_choice": f"“%(value).80s” is not {what}.", "required": f"Choose {what}."}
    choices = [("", empty or "Choose…"), *choices]
    return forms.ChoiceField(label=title, choices=choices, required=not empty, help_text=about, error_messages=errors)


def why_impossible(question: Question, analysis: str) -> str:
    if question.kind.has_labels or analysis == Analysis.ERRORS:
        return ""
    return f"This analysis compares labels, and each answer in this project is a {question.kind.noun}."


class AnalysisForm(forms.Form):
    """With nothing given, every field gets a suggested value. Otherwise only the missing required ones do."""

    def __init__(self, project: Project, analysis: str, given: Mapping[str, Any]) -> None:
        self.analysis, fields = analysis, _fields(project, analysis)
        given = {name: value for name, value in given.items() if name in fields}
        # The address of an analysis is how it is saved, and may be older than a rename or a merge.
        self.former_label = given["label"] if given.get("label") in project.question.current_names else ""
        if self.former_label:
            given["label"] = project.question.current_names[self.former_label]
        needed = {name for name, field in fields.items() if field.required} if given else fields.keys()
        suggested = first_choices(project, analysis) if needed - given.keys() else {}
        super().__init__({name: value for name, value in suggested.items() if name in needed} | given)
        self.fields = fields

    def clean(self) -> None:
        column, control = self.cleaned_data.get("column"), self.cleaned_data.get("control")
        if column and column == control:
            self.add_error("control", "The control must be another column than the one compared.")
        if column and column == self.cleaned_data.get("cluster"):
            self.add_error("cluster", "The cluster must be another column than the one compared.")

    def spec(self) -> AnalysisSpec:
        return AnalysisSpec(self.analysis, **self.cleaned_data)


def _fields(project: Project, analysis: str) -> dict[str, forms.Field]:
    columns = [(name, name) for name in project.meta_keys if name]
    labels = [(name, name) for name in trained_labels(project.question)]
    a_column, a_label = "one of the project's metadata columns", "one of the project's labels that is not set apart"
    if analysis == Analysis.NUMBER:
        each = "Each label" if project.question.kind.is_single else ""
        label = _choice("By label", labels, a_label, empty=each, about="A chosen label is compared with the rest.")
        fields: dict[str, forms.Field] = {"column": _choice("Number", columns, a_column), "label": label}
    elif analysis == Analysis.RATE:
        fields = {"label": _choice("Rate of", labels, a_label), "column": _choice("By", columns, a_column)}
    else:
        fields = {"label": _choice("Errors on", labels, a_label, empty="Any label")} if labels else {}
        fields["column"] = _choice("By", columns, a_column)
    fields["control"] = _choice("Control", columns, a_column, empty="None", about="A second column to hold fixed.")
    about = "Such as the person or the author. Items that share one do not count as independent."
    fields["cluster"] = _choice("Cluster", columns, a_column, empty="None", about=about)
    if analysis == Analysis.ERRORS:
        empty = "Any that did not learn the final"
        fields["origin"] = _choice("Predictions", Origin.choices, "a kind of prediction", empty=empty)
    else:
        fields["basis"] = basis = _choice("Labels from", [], "finals, predictions or both")
        basis.choices = Basis.choices
    if project.has_served_uncertain:
        about = "Of the other items, those that the tagger was unsure of were served first."
        fields["random_share"] = forms.BooleanField(label="Only the random share", required=False, help_text=about)
    return fields
