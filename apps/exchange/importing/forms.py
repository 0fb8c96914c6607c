from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from django import forms
from django.conf import settings

from apps.exchange.importing.options import COLUMN_OPTIONS, ImportOptions
from apps.exchange.importing.preview import Preview
from apps.formats import registry
from apps.projects.forms import offer
from apps.projects.models import Project
from apps.projects.presets import Task

_ANSWER_FIELDS = ("label_column", "annotator_column", "annotator_columns", "ignore_answers")
_ADDRESS_FIELDS = ("mentions", "person_column", "single_mention")
_LAYERED = ("label-studio", "webanno")
_WHO = "who-"  # prefix of the fields that ask whether a name in the file is the login of that name


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean = super().clean
        return [clean(each, initial) for each in data or [None]]


class UploadForm(forms.Form):
    file = _FilesField(
        allow_empty_file=True,  # as brat's .ann of a text with no spans
        widget=_FilesInput({"data-key": "o", "data-submits": settings.DATA_UPLOAD_MAX_NUMBER_FILES or ""}),
        help_text="You see a preview before anything is imported. Several files are read as one zip.",
    )


class _NamesField(forms.Field):
    widget = forms.CheckboxSelectMultiple

    def to_python(self, value: Any) -> list[str]:
        return [name for name in value or [] if name and "\0" not in name]


def _name(label: str, help_text: str = "") -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False, widget=forms.Select, strip=False)


def _typed(label: str, help_text: str) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


class ImportForm(forms.Form):
    """Column and sheet names are checked by the file's reader. `fit_to` fills in their choices after the preview."""

    format = forms.ChoiceField(required=False)
    sheet = _name("Sheet")
    layer = _typed("Question or layer", "Where the file answers several.")
    tag_names = _typed("Tag names", "What the numbers 0, 1, 2 stand for, with commas: O,B-PER,I-PER.")
    date_order = forms.ChoiceField(
        label="Order of dates",
        required=False,
        choices=[("", "Tell from the content"), ("dmy", "Day, month, year"), ("mdy", "Month, day, year")],
    )
    empty_is_answer = forms.BooleanField(
        label="An empty list is an answer",
        required=False,
        help_text="doccano writes “nothing here” and “not yet answered” alike.",
    )
    encoding = _typed("Encoding", "If the letters look wrong, such as windows-1251.")
    text_column = _name("Text column")
    id_column = _name("Id column")
    label_column = _name("Label column", "It gives finals, or with an annotator column each person’s answers.")
    annotator_column = _name("Annotator column", "Where each row is one person’s judgment.")
    annotator_columns = _NamesField(
        label="Annotator columns", required=False, help_text="Where each annotator has a column of their own."
    )
    ignore_answers = forms.BooleanField(label="Ignore any answers in the file, and label it afresh", required=False)
    skip_bad = forms.BooleanField(required=False)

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
    person_column = _name("Person column", "With a roster: look only for the person whom this column names.")
    single_mention = forms.BooleanField(label="Only texts with a single mention", required=False)

    max_words = forms.IntegerField(label="At most this many words", min_value=1, required=False)
    sample = forms.IntegerField(label="A random sample of", min_value=1, max_value=10**9, required=False)
    seed = forms.IntegerField(min_value=0, required=False, help_text="The same seed draws the same sample.")

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data)
        self._shown: list[str] = []
        self._identities = {key.removeprefix(_WHO): data[key] for key in data if key.startswith(_WHO)}
        self._may_be_empty = not project.question.kind.is_single
        fitting = [(name, each.title) for name, each in registry.READABLE.items() if each.fits(project.question.key)]
        offer(self.fields["format"], [("", "Tell from the content"), *fitting])
        if project.task == Task.ADDRESS:
            self.fields["max_words"].help_text = "The address paper kept texts of up to 100 words, with one mention."
        else:
            for name in _ADDRESS_FIELDS:
                del self.fields[name]

    @staticmethod
    def data_of(options: ImportOptions) -> dict[str, Any]:
        return {name: value for name, value in asdict(options).items() if value} | {
            "tag_names": ",".join(options.tag_names),
            **{_WHO + name: "login" for name in options.logins},
            **{_WHO + name: "namesake" for name in options.namesakes},
        }

    def fit_to(self, preview: Preview) -> None:
        """Fill the selects from the file, and choose the fields that matter for it."""
        options, columns = preview.options, [(name, name) for name in preview.columns]
        self.data = {name: self[name].data for name in self.fields} | {
            name: getattr(options, name) for name in (*COLUMN_OPTIONS, "annotator_columns", "sheet")
        }
        for name in (*COLUMN_OPTIONS, "person_column"):
            if name in self.fields:
                offer(self.fields[name], [("", "None" if name == "person_column" else "Tell from its name"), *columns])
        offer(self.fields["annotator_columns"], [each for each in columns if each[0] != options.text_column])
        offer(self.fields["sheet"], [("", "Tell from the content"), *((name, name) for name in preview.sheets)])
        # A file with no header, such as CoNLL, has columns all the same, and they are given by number.
        typed = [name for name in COLUMN_OPTIONS if not columns and (self.data[name] or preview.asks_for(_flag(name)))]
        for name in typed:
            self.fields[name].widget = forms.TextInput()
            if preview.format == "conll":
                self.fields[name].help_text = "Its number, counting from 1."
        matters = {
            "format": True,
            "sheet": len(preview.sheets) > 1,
            "layer": options.layer or preview.format in _LAYERED or preview.asks_for("--layer"),
            "tag_names": options.tag_names or preview.asks_for("--tag-names"),
            "date_order": options.date_order or preview.asks_for("--date-order"),
            "empty_is_answer": options.empty_is_answer or (preview.format == "doccano" and self._may_be_empty),
            "encoding": options.encoding or preview.asks_for("--encoding") or preview.asks_for("likeliest encoding"),
            **{name: columns or name in typed for name in COLUMN_OPTIONS},
            "annotator_columns": columns,
            "ignore_answers": True,
        }
        self._shown = [name for name, wanted in matters.items() if wanted]

    def mapping(self) -> list[forms.BoundField]:
        return [self[name] for name in self._shown if name not in _ANSWER_FIELDS]

    def answer_mapping(self) -> list[forms.BoundField]:
        return [self[name] for name in self._shown if name in _ANSWER_FIELDS]

    def sections(self) -> list[tuple[str, bool, list[forms.BoundField]]]:
        """The rarer options, each with whether it is in use."""
        names = {
            "Mentions": _ADDRESS_FIELDS if "mentions" in self.fields else (),
            "Filter and sample": ("max_words", "sample", "seed"),
        }
        return [
            (title, any(self[name].data not in (None, "", False, "auto") for name in each), [self[n] for n in each])
            for title, each in names.items()
            if each
        ]

    def questions(self, names: Iterable[str]) -> list[tuple[str, str]]:
        """Each name that is also a login, with what has been said about it so far."""
        return [(name, self._identities.get(name, "")) for name in sorted({*names, *self._identities})]

    def options(self, file_name: str) -> ImportOptions:
        """Invalid fields are left at their defaults, so that a preview can still be shown."""
        self.is_valid()
        given = {name: value for name, value in self.cleaned_data.items() if value}
        tags = [name.strip() for name in given.pop("tag_names", "").split(",") if name.strip()]
        for option, answer in (("logins", "login"), ("namesakes", "namesake")):
            given[option] = sorted(name for name, said in self._identities.items() if said == answer)
        return ImportOptions(tag_names=tags, file_name=file_name, **given)
