from typing import Any

from django import forms

from apps.annotation import traits
from apps.corpus.models import Item
from apps.exchange.exporting import HOLD_SOFT_LABELS, HOLD_TRAITS, TAGGED
from apps.exchange.selection import Selection, annotator_names
from apps.exchange.soft_labels import has_soft_labels
from apps.formats import conll, registry
from apps.projects.forms import any_of, offer
from apps.projects.models import Project
from apps.questions.answers import native_key

_FILTERS = ("label", "annotator", "words", "since", "meta_key", "meta_value")
_ABOUT_TRAITS = (
    "Raters then get pseudonyms, and times, comments, rulings and free text are left out. A value or a combination "
    f"that fewer than {traits.SMALLEST_GROUP} raters share is never written. The audit log records your choice."
)


class RosterForm(forms.Form):
    sheet = forms.CharField(required=False, max_length=100, help_text="Its name or number. Then choose the file again.")
    roster = forms.FileField(
        label="Roster file",
        widget=forms.FileInput({"data-key": "o", "data-submits": "1"}),
        help_text="CSV or Excel, with a name column. Variants are optional, and further columns become metadata.",
    )


class ExportForm(forms.Form):
    content = forms.ChoiceField(
        widget=forms.RadioSelect,
        initial="finals",
        choices=[
            ("finals", "Finals only: the settled answers, ready to train on"),
            ("everything", "Everything: each item with its annotations, final and pre-label"),
        ],
    )
    question = forms.ChoiceField(
        label="Questions", required=False, help_text="With one chosen, the file holds only the answers to that one."
    )
    format = forms.ChoiceField(widget=forms.RadioSelect, initial="jsonl")
    scheme = forms.ChoiceField(
        label="Tags",
        required=False,
        choices=[
            ("iob2", "IOB2: every span begins with B-"),
            ("iob1", "IOB1: B- only where two spans of one label touch"),
            ("io", "IO: no B-, so spans of one label that touch become one"),
            ("bioes", "BIOES: E- ends a span, S- is a span of one token"),
            ("bilou", "BILOU: as BIOES, with L- and U-"),
        ],
    )
    tokens_only = forms.BooleanField(
        label="CoNLL without comment lines",
        required=False,
        help_text="For readers that take only tokens and tags. The ids and the texts’ own spacing are then lost.",
    )

    soft_labels = forms.BooleanField(
        label="Add soft labels",
        required=False,
        help_text="Each item’s vote shares and Dawid-Skene posteriors, whether or not it has a final.",
    )
    traits = forms.MultipleChoiceField(
        label="Raters’ traits to include", required=False, widget=forms.CheckboxSelectMultiple, help_text=_ABOUT_TRAITS
    )

    states = forms.MultipleChoiceField(
        label="State", required=False, choices=Item.State.choices, widget=forms.CheckboxSelectMultiple
    )
    label = forms.ChoiceField(label="Label in the final", required=False)
    annotator = forms.ChoiceField(label="Answered by", required=False)
    words = forms.CharField(label="Text holds", required=False, max_length=300)
    since = forms.DateField(
        label="Answered or made final since", required=False, widget=forms.DateInput({"type": "date"})
    )
    meta_key = forms.ChoiceField(label="Metadata key", required=False)
    meta_value = forms.CharField(label="Its value", required=False, strip=False)

    def __init__(self, project: Project, *args: Any) -> None:
        super().__init__(*args)
        self._key, questions = native_key(project), project.question_list
        keys = {self._key, *(each.kind_name for each in questions)}
        writable = sorted(registry.WRITABLE.values(), key=lambda each: (each.name != "jsonl", each.title.casefold()))
        offer(self.fields["format"], [(each.name, each.title) for each in writable if any(map(each.fits, keys))])
        offer(self.fields["question"], [("", "All"), *((each.key, f"Only {each.key}") for each in questions)])
        prefixes = {each: f"{each.key}=" if project.has_several_questions else "" for each in questions}
        names = {
            "label": [prefix + name for each, prefix in prefixes.items() for name in each.label_names],
            "annotator": annotator_names(project),
            "meta_key": project.meta_keys,
        }
        for field, offered in names.items():
            offer(self.fields[field], any_of(offered))
        known = traits.names(project)
        offer(self.fields["traits"], [(name, name) for name in known])
        is_useful = {
            ("question",): project.has_several_questions,
            ("scheme", "tokens_only"): any(map(conll.FORMAT.fits, keys)),
            ("soft_labels",): has_soft_labels(project),
            ("traits",): known,
            ("label",): any(each.kind.has_labels for each in questions),
            ("meta_key", "meta_value"): project.meta_keys,
        }
        for name in (name for fields, useful in is_useful.items() if not useful for name in fields):
            del self.fields[name]

    def formats(self) -> list[tuple[Any, ...]]:
        """Each radio button, with what its format holds and what it loses."""
        offered = ((option, registry.WRITABLE[option.data["value"]]) for option in self["format"])
        return [
            (option, format.keeps, format.loses + ("" if format.fits(self._key) else " Holds one question."))
            for option, format in offered
        ]

    def filters(self) -> list[forms.BoundField]:
        return [self[name] for name in _FILTERS if name in self.fields]

    def is_filtered(self) -> bool:
        return any(field.data for field in (self["states"], *self.filters()))

    def clean(self) -> None:
        given = self.cleaned_data
        if bool(given.get("meta_key")) != bool(given.get("meta_value")):
            self.add_error("meta_value", "Give both a key and its value, or neither.")
        format = registry.WRITABLE.get(given.get("format", ""))
        if format and not format.fits(self._key) and not given.get("question"):
            self.add_error(None, f"{format.title} holds the answers to one question. Choose which, under Questions.")

    def options(self) -> dict[str, Any]:
        given = self.cleaned_data
        selection = Selection(
            states=tuple(given["states"]),
            meta={given["meta_key"]: given["meta_value"]} if given.get("meta_key") else {},
            **{name: given[name] for name in ("label", "annotator", "words", "since") if name in given},
        )
        options = {"format": given["format"], "finals_only": given["content"] == "finals", "selection": selection}
        # The page hides the fields that a format does not use, but the browser still sends them.
        if given["format"] in TAGGED:
            options["scheme"] = given.get("scheme") or None
        if given["format"] == conll.FORMAT.name:
            options["tokens_only"] = given["tokens_only"]
        if given["format"] in HOLD_SOFT_LABELS:
            options["soft_labels"] = given.get("soft_labels", False)
        if given["format"] in HOLD_TRAITS and not options["finals_only"]:
            options["traits"] = given.get("traits", ())
        return options
