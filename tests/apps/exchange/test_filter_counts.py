from apps.questions.models import Label
from tests.apps.pages import Pages


def test_the_count_of_a_filtered_export_of_finals_leaves_out_those_set_apart_as_the_file_does(cast):
    pages = Pages(cast, items=0, labels=("yes", "junk"))
    cast.load(pages.project, [{"text": "A text", "label": "yes"}, {"text": "Another text", "label": "junk"}])
    Label.objects.filter(name="junk").update(set_apart=True)
    form = {"content": "finals", "format": "jsonl", "words": "text"}
    assert "1 item passes the filters" in pages.post("manager", "export", **form, check="").text
    assert pages.post("manager", "export", **form).getvalue().count(b"\n") == 1
