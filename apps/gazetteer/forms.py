from django import forms

from apps.formats.gazetteer import EntryRow
from apps.gazetteer.entries import MAX_LENGTH

MAX_SENTENCE = 5000
MODES = (
    ("hint", "h", "Hint", "Weighed in context"),
    ("always", "a", "Always", "Overrules the model"),
    ("never", "r", "Never", "Rules the label out"),
)


def _id() -> forms.IntegerField:
    return forms.IntegerField(required=False, min_value=1, max_value=2**62)


class EntryForm(forms.Form):
    text = forms.CharField(label="Name", required=False, max_length=MAX_LENGTH)
    label = forms.CharField(required=False)
    mode = forms.CharField(required=False)
    context = forms.CharField(label="Context words", required=False, max_length=MAX_LENGTH)
    replaces = _id()
    first = forms.RegexField(r"^\d{1,18}(,\d{1,18}){0,99}$", required=False)
    sentence = forms.CharField(required=False, max_length=MAX_SENTENCE)

    def row(self) -> EntryRow:
        return EntryRow(*(self.cleaned_data[name] for name in ("text", "label", "mode", "context")))

    def first_items(self) -> list[int]:
        return [int(part) for part in self.cleaned_data["first"].split(",") if part]


class PageForm(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=MAX_LENGTH)
    after = _id()
    item = _id()


class EntriesFileForm(forms.Form):
    file = forms.FileField(
        label="Import a CSV", help_text="With the columns text and label, and optionally mode and context."
    )
