"""The command, its printed choices and the API spell an import's options alike."""

import shlex
from dataclasses import fields

import pytest
from django.core.management import load_command_class
from django.http import QueryDict

from apps.api.import_keys import MappingSerializer, as_keys
from apps.api.resources.files import ImportSerializer
from apps.formats.doubts import as_flags
from apps.formats.mapping.choices import Mapping
from doubleread.management.import_flags import mapping_given

EVERYTHING = {
    "text_column": "body",
    "id_column": "key",
    "label_column": "code",
    "annotator_columns": ["a", "b"],
    "columns": {"x=y": "ignored", "type.*": "indicator", "3": "trait"},
    "layer": "tone",
    "header_line": 2,
    "header_rows": 0,
    "missing": ["-99", "not asked"],
    "label_separator": " ",
    "keep_labels": ["a, b", "-"],
    "void": ["status=Rejected, twice", "spam=1"],
    "annotator": "Zoë O'Neil",
    "annotator_from": "none",
}
NOTHING = {"missing": [], "label_separator": "", "void": [], "annotator_column": "who", "tagger": "gpt-4o"}


def parser():
    return load_command_class("doubleread", "import").create_parser("doubleread", "import")


@pytest.mark.parametrize("options", [EVERYTHING, NOTHING])
def test_printed_flags_and_keys_give_the_options_back(options):
    assert {*EVERYTHING, *NOTHING} == {each.name for each in fields(Mapping)}
    assert mapping_given(vars(parser().parse_args(["study", "file", *shlex.split(as_flags(options))]))) == options
    form = QueryDict(mutable=True)
    for key, value in as_keys(options).items():
        form.setlist(key, value if isinstance(value, list) else [str(value)])
    assert MappingSerializer().run_validation(form) == options


def test_the_api_takes_every_option_of_the_command():
    command = load_command_class("doubleread", "import")
    own = {each.dest for each in parser()._actions if not set(each.option_strings) & command.suppressed_base_arguments}
    assert own - {"help", "slug", "queue"} == set(ImportSerializer().fields)
