from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, NamedTuple

from django import forms
from django.conf import settings
from django.http import QueryDict

from apps.core.numbers import as_number
from apps.exchange.importing.mapping_form import ListField, MappingForm
from apps.exchange.importing.options import COLUMN_OPTIONS, ImportOptions, formats_for
from apps.exchange.importing.preview import Preview
from apps.formats.doubts import flag_of
from apps.formats.mapping.assigning import LAST_FILE
from apps.formats.mapping.choices import ANSWERING, ROLE_TITLES, Role, for_question, split_role
from apps.projects.forms import offer
from apps.projects.models import Project
from apps.projects.presets import Task

_TYPED_COLUMNS = (*COLUMN_OPTIONS, "annotator_columns")
_MAIN_FIELDS = (
    *("format", "sheet", "new_mapping", "question", "layer", "order", "order_of"),
    *("tag_names", "date_order", "empty_is_answer", "known_texts"),
    *_TYPED_COLUMNS,
)
_ANSWER_FIELDS = (
    *("missing", "label_separator", "keep_labels", "read_as", "void"),
    *("annotator_from", "annotator", "tagger", "name_as", "models", "people"),
    *("repeats", "differing", "ruled_out", "ignore_answers"),
)
_ADDRESS_FIELDS = ("mentions", "person_column", "single_mention")
_MENTION_ROLES = (Role.MENTION, Role.MENTION_START, Role.MENTION_END)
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


def _typed(label: str, help_text: str) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False)


def _choice(label: str, unsaid: str = "Tell from the content", **choices: str) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, required=False, choices=[("", unsaid), *choices.items()])


def _for_one(role: Role) -> str:
    return ROLE_TITLES[role][0].lower() + ROLE_TITLES[role][1:]


def _departures(options: ImportOptions) -> dict[str, Any]:
    usual = asdict(ImportOptions())
    return {name: value for name, value in asdict(options).items() if value != usual[name]}


class Section(NamedTuple):
    title: str
    is_open: bool
    fields: list[forms.BoundField]


class ImportForm(MappingForm):
    """Column and sheet names are checked by the file's reader. `fit_to` fills in their choices after the preview."""

    format = forms.ChoiceField(required=False)
    new_mapping = forms.BooleanField(
        label="A new mapping", required=False, help_text="Do not read it like the last file."
    )
    layer = _typed("Question or layer", "Where the file answers several.")
    order = _typed("Order of the scale", "Its labels with commas, the lowest first.")
    order_of = ListField(lines=True, label="Orders of the scales", help_text="One to a line, such as size=low,high.")
    question = forms.ChoiceField(label="The question that it answers", required=False)
    tag_names = ListField(
        label="Tag names", help_text="What the numbers 0, 1, 2 stand for, with commas: O,B-PER,I-PER."
    )
    date_order = _choice("Order of dates", dmy="Day, month, year", mdy="Month, day, year")
    empty_is_answer = forms.BooleanField(
        label="An empty list is an answer",
        required=False,
        help_text="doccano writes “nothing here” and “not yet answered” alike.",
    )
    encoding = _typed("Encoding", "If the letters look wrong, such as windows-1251.")
    # For formats such as CoNLL, which have no table of roles.
    text_column = _typed(ROLE_TITLES[Role.TEXT], "")
    id_column = _typed(ROLE_TITLES[Role.ID], "")
    label_column = _typed(ROLE_TITLES[Role.ANSWER], "")
    annotator_column = _typed(ROLE_TITLES[Role.ANNOTATOR], "")
    annotator_columns = ListField(label=ROLE_TITLES[Role.OWN_ANSWER], help_text="Their columns, with commas.")

    missing = ListField(label="Marks of a missing answer", help_text="With commas, such as NA, -99.")
    label_separator = forms.CharField(
        label="Label separator", required=False, strip=False, help_text="Between several labels in one cell."
    )
    keep_labels = ListField(lines=True, label="Labels taken as written", help_text="One to a line.")
    read_as = ListField(lines=True, label="Spellings of a label", help_text="One to a line, such as prase=praise.")
    void = ListField(
        lines=True, label="Rows that do not count", help_text="A column and its value, such as status=Rejected."
    )
    annotator_from = _choice(
        "Whose work each file or sheet is", name="Whom it is named after", none="Its name does not say"
    )
    annotator = _typed("Whose work the file is", "A name, if it holds one person’s answers.")
    tagger = _typed("The model whose predictions it holds", "A name, if its answers are a model’s.")
    name_as = ListField(lines=True, label="Spellings of a name", help_text="One to a line, such as Ana=ana.")
    models = ListField(
        lines=True, label="Annotators that are models", help_text="One to a line. Their answers become predictions."
    )
    people = ListField(lines=True, label="People with a model’s name", help_text="One to a line.")
    repeats = _choice("Of one person’s two answers", "Ask", first="The first stands", last="The last stands")
    known_texts = _choice("Texts that the project has", "Ask", same="Are the same items", new="Are new items")
    differing = _choice("Stored answers that differ", "Ask", keep="Stay", replace="Are replaced")
    ruled_out = _choice("Answers to a question that did not apply", "Ask", drop="Are left out", keep="Are kept")
    ignore_answers = forms.BooleanField(label="Ignore any answers in the file, and label it afresh", required=False)
    skip_bad = forms.BooleanField(required=False)

    mentions = forms.ChoiceField(
        label="Take mentions from",
        required=False,
        choices=[
            ("", "The file, or else the roster, or else a NER model"),
            ("file", "The file"),
            ("roster", "The roster"),
            ("ner", "A NER model"),
        ],
    )
    person_column = _typed("Person column", "With a roster: look only for the person whom this column names.")
    single_mention = forms.BooleanField(label="Only texts with a single mention", required=False)

    max_words = forms.IntegerField(label="At most this many words", min_value=1, required=False)
    sample = forms.IntegerField(label="A random sample of", min_value=1, max_value=10**9, required=False)
    seed = forms.IntegerField(min_value=0, required=False, help_text="The same seed draws the same sample.")

    def __init__(self, project: Project, data: QueryDict, earlier: ImportOptions | None = None) -> None:
        is_address = project.task == Task.ADDRESS
        roles = {str(role): title for role, title in ROLE_TITLES.items() if is_address or role not in _MENTION_ROLES}
        for question in project.question_list if project.has_several_questions else ():
            roles |= {for_question(role, question.key): f"{question.key}: {_for_one(role)}" for role in ANSWERING}
        super().__init__(data, roles, earlier=_departures(earlier) if earlier else None)
        self.main: list[forms.BoundField] = []
        self.sections: list[Section] = []
        self._identities = {key.removeprefix(_WHO): str(data[key]) for key in data if key.startswith(_WHO)}
        if earlier:
            self._identities = dict.fromkeys(earlier.logins, "login") | dict.fromkeys(earlier.namesakes, "namesake")
        self._has_several = project.has_several_questions
        self._may_be_empty = not project.question_list or any(not it.kind.is_single for it in project.question_list)
        keys = [(question.key, question.key) for question in project.question_list]
        offer(self.fields["question"], [("", "Tell from the content"), *keys])
        fitting = [(each.name, each.title) for each in formats_for(project)]
        offer(self.fields["format"], [("", "Tell from the content"), *fitting])
        if is_address:
            self.fields["max_words"].help_text = "The address paper kept texts of up to 100 words, with one mention."
        else:
            for name in _ADDRESS_FIELDS:
                del self.fields[name]

    def fit_to(self, preview: Preview, sheets: list[str]) -> None:
        """Fill the selects from the file, and choose the fields that matter for it."""
        self.doubt = self.doubt or preview.doubt
        self.overruled = preview.overruled
        self._offer(sheets, preview.format)
        is_table = self.proposal is not None
        roles = {split_role(role)[0] for role in self.proposal.roles.values()} if self.proposal else set()
        has_new_words = any(
            question.scale == "ordinal" and any(as_number(name) is None for name in names)
            for question, names in preview.new_by_question
        )
        matters = {
            "question": self._has_several
            and preview.has_answers
            and not (self.proposal and self.proposal.assignment and self.proposal.assignment.asks),
            "format": True,
            "sheet": len(sheets) > 1,
            "new_mapping": self.proposal and self.proposal.source == LAST_FILE,
            "layer": preview.format in _LAYERED or (self.proposal and len(self.proposal.questions) > 1),
            "order_of" if self._has_several else "order": has_new_words,
            "empty_is_answer": preview.format == "doccano" and self._may_be_empty,
            **dict.fromkeys(("missing", "void"), is_table),
            **dict.fromkeys(("header_line", "header_rows"), is_table and preview.format in ("", "csv", "xlsx")),
            "label_separator": is_table and self._may_be_empty,
            "annotator_from": self.proposal and len(self.proposal.parts) > 1,
            "models": preview.annotators,
            "annotator": not preview.annotators and roles.isdisjoint((Role.ANNOTATOR, Role.OWN_ANSWER)),
            "tagger": not preview.annotators and roles.isdisjoint((Role.ANNOTATOR, Role.OWN_ANSWER)),
            **dict.fromkeys(("ignore_answers", "encoding", "max_words", "sample", "seed"), True),
            **dict.fromkeys(_ADDRESS_FIELDS, True),
        }
        asked = {name for name in self.fields if preview.asks_for(flag_of(name)) or name in self.errors}
        asked |= {"encoding"} if preview.asks_for("likeliest encoding") else set()

        def shown(*names: str) -> list[forms.BoundField]:
            present = [name for name in names if name in self.fields and not (is_table and name in _TYPED_COLUMNS)]
            return [self[name] for name in present if matters.get(name) or name in asked or self.is_used(name)]

        def section(title: str, *names: str, is_open: bool = False) -> Section:
            fields = shown(*names)
            is_open = is_open or any(each.name in asked or self.needs_a_look(each.name) for each in fields)
            return Section(title, is_open, fields)

        self.main = shown(*_MAIN_FIELDS)
        sections = (
            section("Answers in the file", *_ANSWER_FIELDS, is_open=preview.has_answers),
            section("Header", "header_line", "header_rows"),
            section("Mentions", *_ADDRESS_FIELDS),
            section("Filter and sample", "max_words", "sample", "seed"),
            section("The letters look wrong", "encoding"),
        )
        self.sections = [each for each in sections if each.fields]

    def _offer(self, sheets: list[str], format: str) -> None:
        def offer_names(field: str, unsaid: str, names: list[str]) -> None:
            # What was said stays on offer even if the file lacks it, so that it can be seen and changed.
            names = list(dict.fromkeys([*names, *filter(None, [self.data[field]])]))
            self.fields[field].widget = forms.Select(choices=[("", unsaid), *((name, name) for name in names)])

        offer_names("sheet", "Tell from the content", sheets)
        if self.proposal and self.proposal.questions:
            offer_names("layer", "Tell from the content", self.proposal.questions)
        if "person_column" in self.fields:
            offer_names("person_column", "None", self.proposal.columns if self.proposal else [])
        for name in COLUMN_OPTIONS:
            self.fields[name].help_text = "Its column’s number, from 1." if format == "conll" else "Its column’s name."

    def questions(self, names: Iterable[str]) -> list[tuple[str, str]]:
        """Each name that is also a login, with what has been said about it so far."""
        return [(name, self._identities.get(name, "")) for name in sorted({*names, *self._identities})]

    def identities(self) -> dict[str, Any]:
        answers = {"logins": "login", "namesakes": "namesake"}
        return {key: sorted(n for n, said in self._identities.items() if said == it) for key, it in answers.items()}
