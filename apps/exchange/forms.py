from typing import Any

from django import forms

from apps.corpus.answers import kind_of
from apps.exchange.importing.options import ImportOptions
from apps.formats import conll, registry
from apps.formats.format import Format
from apps.projects.models import Project, Task

_COLUMN_FIELDS = ("text_column", "id_column", "label_column", "annotator_column", "annotator_columns")
_ADDRESS_FIELDS = ("mentions", "person_column", "single_mention")


def _column(label: str, help_text: str = "") -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False)


def _offer(field: forms.Field, formats: dict[str, Format], project: Project, *first: tuple[str, str]) -> None:
    assert isinstance(field, forms.ChoiceField)
    field.choices = [*first, *((name, each.title) for name, each in formats.items() if each.fits(kind_of(project).key))]


class ImportForm(forms.Form):
    file = forms.FileField()
    ignore_answers = forms.BooleanField(
        label="Ignore any answers in the file, and label it afresh",
        required=False,
        help_text="Otherwise a label becomes a final, or an annotation where the file names its annotator.",
    )

    format = forms.ChoiceField(required=False)
    encoding = _column("Encoding", "Only if the import asks for it, such as windows-1251.")
    text_column = _column("Text column", "If it is not called “text”.")
    id_column = _column("Id column", "If it is not called “id”.")
    label_column = _column("Label column", "If it is not called “label”.")
    annotator_column = _column("Annotator column", "Where each row is one person's judgment.")
    annotator_columns = _column("Annotator columns", "Where each annotator has a column: their names, with commas.")

    mentions = forms.ChoiceField(
        label="Take mentions from",
        required=False,
        choices=[
            ("auto", "The file, or else the roster, or else a NER model"),
            ("file", "The file"),
            ("roster", "The roster"),
            ("ner", "A NER model"),
        ],
    )
    person_column = _column("Person column", "With a roster: look only for the person whom this column names.")
    single_mention = forms.BooleanField(label="Only texts with a single mention", required=False)

    max_words = forms.IntegerField(label="At most this many words", min_value=1, required=False)
    sample = forms.IntegerField(label="A random sample of", min_value=1, max_value=10**9, required=False)
    seed = forms.IntegerField(min_value=0, initial=0, required=False, help_text="The same seed draws the same sample.")

    def __init__(self, project: Project, *args: Any) -> None:
        super().__init__(*args)
        _offer(self.fields["format"], registry.READABLE, project, ("", "Tell from the content"))
        if project.task == Task.ADDRESS:
            self.fields["max_words"].help_text = "The address paper kept texts of up to 100 words, with one mention."
        else:
            for name in _ADDRESS_FIELDS:
                del self.fields[name]

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        names = {
            "Format and columns": ("format", *_COLUMN_FIELDS, "encoding"),
            "Mentions": _ADDRESS_FIELDS,
            "Filter and sample": ("max_words", "sample", "seed"),
        }
        return [(title, [self[name] for name in each]) for title, each in names.items() if each[0] in self.fields]

    def options(self) -> ImportOptions:
        given = {name: value for name, value in self.cleaned_data.items() if value and name != "file"}
        columns = [name.strip() for name in given.pop("annotator_columns", "").split(",") if name.strip()]
        return ImportOptions(annotator_columns=columns, **given)


class RosterForm(forms.Form):
    roster = forms.FileField(
        label="Roster file",
        help_text="A CSV with the columns name and variants (Jim|Jimmy). Further columns become the items' metadata.",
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
    format = forms.ChoiceField(
        widget=forms.RadioSelect,
        initial="jsonl",
        help_text="Only JSON Lines holds everything. CSV leaves out comments, notes and the times of annotations.",
    )
    scheme = forms.ChoiceField(
        label="CoNLL tags",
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

    def __init__(self, project: Project, *args: Any) -> None:
        super().__init__(*args)
        _offer(self.fields["format"], registry.WRITABLE, project)
        if conll.FORMAT.fits(kind_of(project).key):
            self.fields["format"].help_text += (
                " CoNLL holds only finals, and leaves out items without one. Of spans that overlap it keeps the"
                " longest, it drops spaces at a span’s edges, and it writes _ for a space in a label."
            )
        else:
            del self.fields["scheme"], self.fields["tokens_only"]

    def options(self) -> dict[str, Any]:
        given = self.cleaned_data
        options = {"format": given["format"], "finals_only": given["content"] == "finals"}
        if given["format"] == conll.FORMAT.name:
            options |= {"scheme": given["scheme"] or None, "tokens_only": given["tokens_only"]}
        return options
