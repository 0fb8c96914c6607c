"""What was said about one file's columns is kept for the next."""

import pytest
from django.core.management import CommandError, call_command

from apps.annotation.models import Annotation
from apps.exchange.importing import remembering
from apps.exchange.undoing.services import start_undo
from apps.jobs.models import Job
from apps.people.models import User
from apps.projects.access import system_actor
from tests.apps.exchange.previews import Previewed

SAID = ("--text-column", "body", "--annotator-columns", "Zoltan,Quilla")


def batch(number, answer="no"):
    return f"id,body,Zoltan,Quilla\n{number},Text number {number},yes,{answer}\n"


@pytest.fixture
def project(cast):
    return cast.project(labels=())


@pytest.fixture
def imported(project, tmp_path, capsys):
    def run(content, *flags):
        (file := tmp_path / "batch.csv").write_text(content)
        call_command("import", "study", file, *flags)
        return "".join(capsys.readouterr())

    return run


def test_the_command_and_the_page_read_a_file_like_the_last_and_say_so(cast, imported):
    assert "last file" not in imported(batch(1), *SAID)
    assert "like the last file" in imported(batch(2, "-9"), "--missing=-9")
    page = Previewed(cast, batch(3, "-9"))
    assert "It is read like the last file." in page.page.text and page.counts[:2] == (1, 1)
    assert "like the last file" in " ".join(page.run_import().details)
    assert Annotation.objects.count() == 4
    assert "last file" not in imported("text\nPlain\n")
    assert "2 annotations" in imported(batch(4))


def test_the_pages_guesses_are_remembered_for_the_command(cast, imported):
    Previewed(cast, batch(1)).give("Zoltan", "own-answer").give("Quilla", "own-answer").run_import()
    assert "Added 1 item, 2 annotations" in imported(batch(2))


def test_a_file_can_do_without_it_and_a_manager_can_forget_it(cast, project, imported):
    imported(batch(1), *SAID)
    with pytest.raises(CommandError, match="--text-column body"):
        imported(batch(2), "--new-mapping")
    page = Previewed(cast, batch(2)).set(new_mapping="on")
    assert page.roles["body"] == "text?" and "It is read like" not in page.page.text
    assert "Forget its mapping" in page.client.get("/p/study/import/").text
    page.client.post("/p/study/import/forget/")
    assert remembering.latest(project) is None


def test_undoing_an_import_brings_back_the_mapping_before_it(project, imported):
    imported(batch(1), *SAID)
    first = remembering.latest(project)
    imported(batch(2), "--column", "Quilla=ignored")
    for job, left in ((remembering.latest(project), first), (first, None)):
        start_undo(actor=system_actor(), project=project, job=job)
        assert remembering.latest(project) == left


def test_a_removed_persons_name_stays_in_no_mapping(cast, imported):
    imported(batch(1), "--column", "body=text", "--column", "Zoltan=own-answer", "--column", "Quilla=own-answer")
    imported(batch(2))
    call_command("person", "remove", User.objects.get(username="Quilla").username, "--yes")
    assert "Quilla" not in str(list(Job.objects.values()))
