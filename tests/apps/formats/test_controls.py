import ast
import re
from pathlib import Path

from apps import formats
from apps.formats.controls import CONTROLS, on_a_page
from apps.formats.encoding import ADVICE


def test_no_message_of_a_reader_keeps_a_flag_on_a_page():
    files = [path for path in Path(formats.__file__).parent.rglob("*.py") if path.name != "controls.py"]
    nodes = (node for path in files for node in ast.walk(ast.parse(path.read_text())))
    strings = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    flags = {flag for text in strings for flag in re.findall(r"(?<![\w!<-])--[a-z][a-z-]+", text)}
    assert len(flags) > 8 and flags <= set(CONTROLS)


def test_advice_names_the_control_or_is_left_out_where_there_is_none():
    assert on_a_page(f"{ADVICE}.") == "save the file as UTF-8, or name its encoding under “Encoding”."
    assert on_a_page(f"{ADVICE}.", ()) == "save the file as UTF-8."
    assert (
        on_a_page("To take each line, give --format text.") == "To take each line, choose Plain text as the “Format”."
    )


def test_what_is_quoted_from_the_file_stays():
    assert (
        on_a_page('No column "--sheet" or “--layer”. Check --sheet.')
        == 'No column "--sheet" or “--layer”. Check “Sheet”.'
    )
