from typing import Any

from django import forms

from apps.corpus.models import Item
from apps.exchange.exporting import TAGGED
from apps.exchange.selection import Selection, annotator_names
from apps.formats import conll, registry
from apps.projects.forms import any_of, offer
from apps.projects.models import Project

_FILTERS = ("label", "annotator", "words", "since", "meta_key", "meta_value")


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
        key = project.question.key
        writable = sorted(registry.WRITABLE.values(), key=lambda each: (each.name != "jsonl", each.title.casefold()))
        offer(self.fields["format"], [(each.name, each.title) for each in writable if each.fits(key)])
        names = {
            "label": project.question.label_names,
            "annotator": annotator_names(project),
            "meta_key": project.meta_keys,
        }
        for field, offered in names.items():
            offer(self.fields[field], any_of(offered))
        if not conll.FORMAT.fits(key):
            del self.fields["scheme"], self.fields["tokens_only"]
        if not project.question.kind.has_labels:
            del self.fields["label"]
        if not project.meta_keys:
            del self.fields["meta_key"], self.fields["meta_value"]

    def formats(self) -> list[tuple[Any, ...]]:
        """Each radio button, with what its format holds and what it loses."""
        offered = ((option, registry.WRITABLE[option.data["value"]]) for option in self["format"])
        return [(option, format.keeps, format.loses) for option, format in offered]

    def filters(self) -> list[forms.BoundField]:
        return [self[name] for name in _FILTERS if name in self.fields]

    def is_filtered(self) -> bool:
        return any(field.data for field in (self["states"], *self.filters()))

    def clean(self) -> None:
        given = self.cleaned_data
        if bool(given.get("meta_key")) != bool(given.get("meta_value")):
            self.add_error("meta_value", "Give both a key and its value, or neither.")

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
        return options
