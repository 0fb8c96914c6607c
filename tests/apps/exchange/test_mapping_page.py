"""The preview's table of roles and its questions."""

from urllib.parse import urlencode

from django.utils.html import escape

from apps.annotation.models import Annotation
from apps.corpus.models import Item
from apps.exchange.importing import preview
from apps.formats.workbooks import sheet
from apps.jobs.models import Job
from tests.apps.exchange.previews import Previewed
from tests.apps.exchange.test_uploading import workbook

WIDE = """ref,wording,coder1,coder2,spare,site
r1,The vote is on Monday.,yes,yes,,forum
r2,Who asked you that?,no,yes,maybe,chat
"""
GAPS = "id,text,c1,c2\n1,One,yes,yes\n2,Two,no,NA\n3,Three,no,no\n"


def test_a_change_leaves_the_other_guesses_free_and_the_import_is_what_was_shown(cast):
    cast.project(labels=())
    page = Previewed(cast, WIDE)
    guessed = {"wording": "text?", "coder1": "own-answer?", "coder2": "own-answer?"}
    assert page.roles == dict.fromkeys(["ref", "spare", "site"], "metadata") | guessed
    assert page.give("ref", "id").roles.items() >= (guessed | {"ref": "id"}).items()
    assert page.counts == (2, 4, 2, 1) and page.preview.new_labels == ["yes", "no"]
    assert page.give("spare", "own-answer").counts == (2, 5, 3, 1)
    assert page.give("site", "ignored").run_import().message == "Added 2 items, 5 annotations, 1 final."
    assert list(Item.objects.order_by("key").values_list("key", "meta")) == [("r1", {}), ("r2", {})]


def test_a_models_name_is_taken_for_a_model_until_the_page_is_told_otherwise(cast):
    cast.project()
    page = Previewed(cast, "id,text,annotator,label\n1,One,p,yes\n1,One,gpt-4o,no\n")
    assert (page.counts, page.preview.predictions) == ((1, 1, 1, 0), 1) and "people" in page.data()
    assert "Predicted by <bdi>gpt-4o</bdi>" in page.page.text
    assert page.set(people="gpt-4o").run_import().message == "Added 1 item, 2 annotations."


def test_a_role_can_be_left_to_the_proposal_again(cast):
    cast.project()
    page = Previewed(cast, "id,text\n1,One\n1,Two\n")
    assert page.preview.bad_count == 1 and page.give("id", "metadata").counts[0] == 2
    assert page.give("id", "").roles["id"] == "id"
    assert page.give("id", "ignored").press("Start again").roles["id"] == "id"


def test_a_role_that_one_column_can_have_moves_to_the_column_that_was_given_it_last(cast):
    cast.project(labels=())
    page = Previewed(cast, WIDE).give("wording", "text")
    for column, keys in (("ref", ["r1", "r2"]), ("site", ["forum", "chat"]), ("ref", ["r1", "r2"])):
        assert [name for name, role in page.give(column, "id").roles.items() if role == "id"] == [column]
        assert [record.id for record in page.preview.records] == keys
    assert page.give("site", "text").roles["wording"] == "text"
    page.run_import()
    assert sorted(Item.objects.values_list("key", flat=True)) == ["r1", "r2"]


def test_a_role_moves_from_the_column_that_an_answer_gave_it_to(cast):
    cast.project(labels=())
    page = Previewed(cast, "id,id,text\n1,a,One\n2,b,Two\n").press("as the id")
    other = next(name for name, role in page.roles.items() if role == "metadata")
    assert [record.id for record in page.give(other, "id").preview.records] == ["a", "b"]
    assert "Take back" not in page.page.text


def test_new_labels_are_listed_by_number_or_in_the_scales_order(cast):
    cast.project(labels=(), scale="ordinal")
    assert Previewed(cast, "text,label\nA,10\nB,-1\nC,2\n").preview.new_labels == ["-1", "2", "10"]
    page = Previewed(cast, "text,label\nA,high\nB,low\nC,medium\n").press("low < medium")
    assert page.preview.new_labels == ["low", "medium", "high"]


def test_an_import_that_the_page_has_not_shown_is_held_back(cast):
    cast.project(labels=())
    page = Previewed(cast, WIDE)
    reply = page.client.post(page.url, page.data(column="site=text"))
    assert "had not caught up" in reply.text and not Job.objects.exists()
    assert page.client.post(page.url, page.data(sample="1")).status_code == 302


def test_a_doubt_holds_the_import_until_it_is_answered_and_the_answer_can_be_taken_back(cast):
    cast.project(labels=())
    page = Previewed(cast, GAPS)
    assert not page.may_import and "--missing" not in page.page.text
    assert page.press("missing").counts[:2] == (3, 5) and page.may_import
    assert page.set(seed="3").counts[:2] == (3, 5) and 'name="missing" value="NA"' in page.page.text
    assert not page.press("Take back").may_import
    # A control overrules the answer, which is then no longer listed.
    assert page.press("missing").set(missing="").counts[:2] == (3, 6) and "Take back" not in page.page.text
    assert page.set(seed="4").counts[:2] == (3, 6)
    assert page.set(missing="NA, -9").run_import().message.startswith("Added 3 items, 5 annotations")


def test_a_question_beyond_the_preview_is_answered_in_the_jobs_panel_once(cast, monkeypatch):
    cast.project(labels=())
    monkeypatch.setattr(preview, "ROWS_READ", 1)
    page = Previewed(cast, "id,text,label\n1,One,yes\n2,Two,no\n3,Three,NA\n")
    assert "The first 1 row" in page.page.text
    job = page.run_import()
    key, choice = next((key, each) for key, each in job.choices.items() if "missing" in each.options)
    assert f'value="{key}">{escape(choice.title)}</button>' in page.client.get("/p/study/import/").text
    for sent in ("0.1", key):
        page.client.post(f"/p/study/jobs/{job.pk}/retry/", {"choice": sent})
        job.refresh_from_db()
        assert (job.state, job.arguments["missing"]) == (("queued", ["NA"]) if sent == key else ("failed", None))


def test_nothing_said_of_one_sheet_reaches_another(cast):
    cast.project()
    book = workbook(One=[["text", "note", "a"], ["Hi", "x", "1"]], Two=[["text", "note", "b", "c", "d"], ["Ho", "y"]])
    page = Previewed(cast, book, "a.xlsx").set(sheet="One").give("note", "ignored").set(missing="-9")
    assert page.preview.records[0].meta == {"a": "1"}
    assert page.set(sheet="Two").preview.records[0].meta == {"note": "y"} and page.preview.options.missing is None


def test_a_column_that_varies_within_an_item_shows_as_what_it_becomes(cast):
    cast.project()
    rows = [f"{n},Text {n},{who},yes,{age},{n}{age}" for n in range(3) for who, age in (("a", 30), ("b", 40))]
    page = Previewed(cast, "\n".join(["id,text,annotator,label,age,clicks", *rows]))
    assert (page.roles["age"], page.roles["clicks"]) == ("trait", "ignored")
    assert page.give("age", "metadata").roles["age"] == "trait"


def test_a_run_of_columns_is_one_choice_and_can_be_split(cast):
    cast.project("multilabel", ())
    page = Previewed(cast, "text,type.a,type.b,type.c\nOne,1,0,1\nTwo,0,1,0\n")
    assert list(page.give("type.*", "ignored").roles.items()) == [("text", "text"), ("type.*", "ignored")]
    assert page.give("type.*", "indicator").preview.new_labels == ["a", "c", "b"]
    assert list(page.give("type.*", "split").roles) == ["text", "type.a", "type.b", "type.c"]


def test_two_thousand_columns_make_a_small_page_and_a_short_request(cast):
    cast.project()
    names = ["text", *(f"c{n}" for n in range(1, 101)), *(f"{n}x" for n in range(1899))]
    rows = [names, *([f"Text {n}", *["yes"] * 100, *[""] * 1898, "last"] for n in range(2))]
    page = Previewed(cast, "\n".join(map(",".join, rows))).give("c*", "own-answer")
    page.set(page="47").give("1898x", "ignored").set(page="0")
    assert len(page.page.text) < 200_000 and len(urlencode(page.data(), doseq=True)) < 4000
    assert page.counts == (2, 200, 100, 2) and page.run_import().state == "done"
    assert Annotation.objects.count() == 200 and Item.objects.first().meta == {}


def test_a_workbook_that_is_longer_than_the_preview_says_so(cast, monkeypatch):
    for module in (preview, sheet):
        monkeypatch.setattr(module, "PREVIEW_ROWS", 50)
    cast.project()
    page = Previewed(cast, workbook(One=[["text"], *([f"Text {n}"] for n in range(51))]), "a.xlsx")
    assert "The first 49 rows" in page.page.text and "The file gives" not in page.page.text


def test_a_failed_import_reopens_as_it_was_sent_with_the_control_that_it_asked_for(cast, monkeypatch):
    cast.project(labels=(), scale="ordinal")
    monkeypatch.setattr(preview, "ROWS_READ", 1)
    page = Previewed(cast, "id,text,a,b\n1,One,1,1\n2,Two,1,1\n3,Three,plenty,1\n")
    assert 'name="order"' not in page.page.text
    assert page.give("a", "own-answer").give("b", "own-answer").run_import().asks
    assert page.open().roles["b"] == "own-answer" and 'name="order"' in page.page.text
    assert page.set(order="1, plenty").run_import().message.startswith("Added 3 items, 6 annotations")


def test_one_column_of_texts_has_no_table(cast):
    cast.project()
    assert "What each column is" not in Previewed(cast, "text\nOne\nTwo\n").page.text
