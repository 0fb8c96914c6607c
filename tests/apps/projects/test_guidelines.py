import random

from apps.annotation.models import Annotation
from apps.core.word_diff import changed_passages, compare_words
from apps.dashboard.templatetags.guideline_news import guideline_news
from apps.projects.models import GuidelinesRevision, Project
from apps.projects.services.guidelines import write_guidelines
from tests.apps.pages import Pages

NOTICE = "The guidelines have changed"


def revisions():
    return list(GuidelinesRevision.objects.order_by("number").values_list("number", "text", "summary"))


def write(pages, text, summary=""):
    write_guidelines(actor=pages.cast.manager, project=pages.project, text=text, summary=summary)


def test_a_template_starts_at_revision_one_and_a_blank_project_at_none(cast):
    assert cast.project(task="address", labels=()).guidelines_revision == 1
    assert cast.project(slug="blank").guidelines_revision == 0


def test_edits_examples_and_restoring_are_revisions_but_saving_the_same_text_is_not(cast):
    pages, client = Pages(cast), cast.client(cast.manager)
    for text in ("One\ntwo", "One\r\ntwo\r\n"):
        client.post("/p/study/guidelines/edit/", {"text": text, "summary": "First"})
    pages.rule("judge", pages.dispute(), label="yes", as_example="on")
    for _ in range(2):
        client.post("/p/study/guidelines/1/restore/")
    assert revisions() == [
        (1, "One\ntwo", "First"),
        (2, "One\ntwo\n\n## Adjudicated examples\n\n> “Text number 0”\n\n**yes**", "Added an adjudicated example"),
        (3, "One\ntwo", "Restored revision 1"),
    ]
    assert Project.objects.get().guidelines == "One\ntwo"


def test_an_annotator_reads_any_revision_with_its_changed_words_as_text(cast):
    pages, client = Pages(cast, items=0), cast.client(cast.ann)
    write(pages, "Jokes are yes")
    write(pages, "Jokes are <b>no", "<i>Jokes")
    assert "&lt;i&gt;Jokes" in client.get("/p/study/guidelines/history/").text
    page = client.get("/p/study/guidelines/2/").text
    assert "yes</del>" in page and "&lt;b&gt;no</ins>" in page
    assert client.get("/p/study/guidelines/3/").status_code == 404


def test_only_those_who_labelled_under_an_older_revision_are_told_until_they_dismiss_it(cast):
    pages = Pages(cast)
    write(pages, "Old words")
    pages.answer("ann", "yes")
    assert NOTICE not in pages.get("ann", "label").text
    write(pages, "New words", "About jokes")
    pages.answer("ben", "yes")
    pages.answer("ann", "yes")
    assert list(Annotation.objects.order_by("pk").values_list("guidelines", flat=True)) == [1, 2, 2]
    assert [NOTICE in pages.get(who, "label").text for who in ("ann", "ben", "cat")] == [True, False, False]
    assert "New</ins>" in pages.get("ann", "guidelines-changes", since=1).text

    write(pages, "Newest words", "About irony")
    still_unread = pages.post("ann", "guidelines-read", number=2).text
    assert "About irony" in still_unread and "About jokes" not in still_unread
    for number in (3, 1, "x"):
        pages.post("ann", "guidelines-read", number=number)
    assert NOTICE not in pages.get("ann", "label").text


def test_the_notice_costs_one_query(cast, django_assert_num_queries):
    pages = Pages(cast)
    pages.answer("ann", "yes")
    write(pages, "The first words")
    with django_assert_num_queries(1):
        assert guideline_news(cast.ann, pages.project).since == 0


def test_a_difference_spells_both_texts():
    chance = random.Random(0)
    for _ in range(300):
        before, after = ("".join(chance.choices(["a", "bc", " ", "\n", ".", "名", "😀"], k=12)) for _ in range(2))
        pieces = compare_words(before, after)
        assert "".join(each.text for each in pieces if each.kind != "added") == before
        assert "".join(each.text for each in pieces if each.kind != "removed") == after


def test_a_difference_leaves_out_untouched_lines_and_names_the_section():
    [passage] = changed_passages("# A\nSame\n## B\nSay yes here", "# A\nSame\n## B\nSay no here")
    assert (passage.heading, [each.text for each in passage.pieces]) == ("B", ["Say ", "yes", "no", " here"])
