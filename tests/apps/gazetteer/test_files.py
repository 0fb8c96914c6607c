from apps.gazetteer.models import IN_FORCE, Change, Entry
from apps.gazetteer.services import changes, files
from apps.jobs import pacing


def test_an_import_of_many_transactions_is_one_change_in_which_the_last_row_wins(cast, tmp_path, monkeypatch):
    def load(*lines):
        (path := tmp_path / "names.csv").write_text("\n".join(["text,label,mode", *lines]))
        options = {"name": "names.csv", "encoding": None, "skip_bad": False, "progress": lambda *step: None}
        return files.import_file(actor=cast.manager, project=project, path=path, **options).message

    def in_force():
        return dict(Entry.objects.filter(IN_FORCE).values_list("text", "state"))

    monkeypatch.setattr(pacing, "BATCH_WHEN_IDLE", 2)
    project = cast.project("spans", ("LOC",))
    load("Rome,LOC,hint", "Quito,LOC,hint")
    lines = ["Oslo,LOC,hint", "Rome,LOC,never", "Cork,LOC,", "Quito,LOC,hint", "Accra,LOC,", "Oslo,LOC,always"]
    assert load(*lines) == "Added or changed 4 entries. Settled 1 conflict for the later entry."
    assert in_force() == {"Accra": "hint", "Cork": "hint", "Oslo": "always", "Quito": "hint", "Rome": "never"}
    changes.revert(actor=cast.manager, change=Change.objects.latest("pk"))
    assert in_force() == {"Rome": "hint", "Quito": "hint"}
