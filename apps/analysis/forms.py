from collections.abc import Mapping
from typing import Any

from django import forms

from apps.agreement.by_trait import PREFIX
from apps.analysis.spec import Analysis, AnalysisSpec, Basis, Origin
from apps.analysis.suggestions import first_choices
from apps.annotation import traits
from apps.projects.models import Project
from apps.questions.models import Question
from apps.taggers import sources
from apps.taggers.queries import trained_labels


def _choice(title: str, choices: list[Any], what: str, *, empty: str = "", about: str = "") -> forms.ChoiceField:
    errors = {"invalid_choice": f"“%(value).80s” is not {what}.", "required": f"Choose {what}."}
    choices = [("", empty or "Choose…"), *choices]
    return forms.ChoiceField(label=title, choices=choices, required=not empty, help_text=about, error_messages=errors)


def why_impossible(question: Question, analysis: str) -> str:
    if question.kind.has_labels or (analysis == Analysis.ERRORS and question.kind.makes_disputes):
        return ""
    where = f"to “{question.key}”" if question.project.has_several_questions else "in this project"
    return f"This analysis compares labels, and each answer {where} is a {question.kind.noun}."


class AnalysisForm(forms.Form):
    """With nothing given, every field gets a suggested value. Otherwise only the missing required ones do."""

    def __init__(self, project: Project, analysis: str, given: Mapping[str, Any]) -> None:
        self.traits = traits.names(project) if analysis == Analysis.RATE else []
        known = sources.of_question(project.question)
        self.taggers = [each.name for each in known]
        self.analysis, fields = analysis, _fields(project, analysis, self.traits, self.taggers)
        self._columns = project.meta_keys
        given = {name: value for name, value in given.items() if name in fields}
        if given.get("column") in self.traits and given["column"] not in project.meta_keys:
            given["column"] = PREFIX + given["column"]
        if named := next((each for each in known if given.get("tagger") in (each.name, each.tagger)), None):
            given["tagger"] = named.name
        wants_predictions = "basis" not in given and (given.get("tagger") or given.get("assume_random"))
        if "basis" in fields and (wants_predictions or given.get("basis") == Basis.PREDICTIONS):
            given["basis"] = Basis.BOTH
        # The address of an analysis is how it is saved, and may be older than a rename or a merge.
        self.former_label = given["label"] if given.get("label") in project.question.current_names else ""
        if self.former_label:
            given["label"] = project.question.current_names[self.former_label]
        needed = {name for name, field in fields.items() if field.required} if given else fields.keys()
        suggested = first_choices(project, analysis) if needed - given.keys() else {}
        if self.traits and not suggested.get("column"):
            suggested |= {"column": PREFIX + self.traits[0], "cluster": "", "basis": Basis.FINALS, "random_share": ""}
        super().__init__({name: value for name, value in suggested.items() if name in needed} | given)
        self.fields = fields

    def clean(self) -> None:
        column, control = self.cleaned_data.get("column"), self.cleaned_data.get("control")
        if column and column == control:
            self.add_error("control", "The control must be another column than the one compared.")
        if column and column == self.cleaned_data.get("cluster"):
            self.add_error("cluster", "The cluster must be another column than the one compared.")
        if self.cleaned_data.get("tagger") and self.cleaned_data.get("origin"):
            self.add_error("origin", "Choose a tagger or a kind of prediction, not both.")
        for name in ("control", "cluster", "random_share") if self.trait else ():
            if self.cleaned_data.get(name):
                self.add_error(name, "This does not go with a trait, whose readings are clustered by rater and item.")
        if self.trait and self.cleaned_data.get("basis") not in (None, Basis.FINALS):
            self.add_error("basis", "A prediction has no rater, so a split by a trait uses the raters’ own answers.")

    @property
    def trait(self) -> str:
        """The trait of the raters that is chosen in place of a column, if any."""
        column = self.cleaned_data.get("column", "")
        return "" if column in self._columns else column.removeprefix(PREFIX)

    def spec(self) -> AnalysisSpec:
        if self.trait:
            return AnalysisSpec(self.analysis, self.trait, self.cleaned_data["label"], is_by_trait=True)
        return AnalysisSpec(self.analysis, **self.cleaned_data)


def _fields(project: Project, analysis: str, known_traits: list[str], taggers: list[str]) -> dict[str, forms.Field]:
    columns = [(name, name) for name in project.meta_keys if name]
    labels = [(name, name) for name in trained_labels(project.question)]
    a_column, a_label = "one of the project's metadata columns", "one of the project's labels that is not set apart"
    if analysis == Analysis.NUMBER:
        each = "Each label" if project.question.kind.is_single else ""
        label = _choice("By label", labels, a_label, empty=each, about="A chosen label is compared with the rest.")
        fields: dict[str, forms.Field] = {"column": _choice("Number", columns, a_column), "label": label}
    elif analysis == Analysis.RATE:
        groups = [*columns, *((PREFIX + name, f"Raters’ {name}") for name in known_traits)]
        fields = {"label": _choice("Rate of", labels, a_label), "column": _choice("By", groups, a_column)}
    else:
        fields = {"label": _choice("Errors on", labels, a_label, empty="Any label")} if labels else {}
        fields["column"] = _choice("By", columns, a_column)
    fields["control"] = _choice("Control", columns, a_column, empty="None", about="A second column to hold fixed.")
    about = "Such as the person or the author. Items that share one do not count as independent."
    fields["cluster"] = _choice("Cluster", columns, a_column, empty="None", about=about)
    names, a_tagger = [(name, name) for name in taggers], "a tagger that has answered this question"
    if analysis == Analysis.ERRORS:
        fields["tagger"] = _choice("Tagger", names, a_tagger, empty="Any")
        empty = "Any that did not learn the final"
        fields["origin"] = _choice("Predictions", Origin.choices, "a kind of prediction", empty=empty)
    else:
        fields["basis"] = basis = _choice("Labels from", [], "finals, predictions or both")
        basis.choices = [(each.value, each.label) for each in (Basis.FINALS, Basis.BOTH)]
        fields["tagger"] = _choice("Tagger", names, a_tagger, empty="The one shown as pre-labels")
        about = "Only if the items that came with labels were drawn at random."
        title = "Imported labels are a random sample"
        fields["assume_random"] = forms.BooleanField(label=title, required=False, help_text=about)
    if project.has_served_uncertain:
        about = "Of the other items, those that the tagger was unsure of were served first."
        fields["random_share"] = forms.BooleanField(label="Only the random share", required=False, help_text=about)
    return fields
