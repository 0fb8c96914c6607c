import json
import sys

import pytest
from django.core.management import CommandError, call_command

from apps.corpus.models import Item


def test_an_import_is_listed_exported_in_part_and_undone(cast, tmp_path, capsys):
    cast.project()
    (tmp_path / "a.csv").write_text("text,label,site\nOne,yes,a\nTwo,yes,b\nThree,no,a\n")
    call_command("import", "study", tmp_path / "a.csv")
    call_command("export", "study", "--label", "yes", "--meta", "site=a", "--state", "final", "-o", tmp_path / "out")
    assert json.loads((tmp_path / "out").read_text())["text"] == "One"
    call_command("undo-import", "study", "--list")
    assert "Import a.csv\t3 items, 3 finals" in capsys.readouterr().out
    call_command("undo-import", "study")
    assert capsys.readouterr().out == "Removed 3 items, 3 finals.\n" and not Item.objects.exists()
    with pytest.raises(CommandError, match="no import to undo"):
        call_command("undo-import", "study")


def test_a_binary_format_is_not_written_to_a_terminal(cast, monkeypatch):
    cast.project()
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with pytest.raises(CommandError, match="Give -o FILE"):
        call_command("export", "study", "--format", "xlsx")
