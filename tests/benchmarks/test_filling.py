from apps.annotation import standing
from apps.annotation.models import Annotation
from apps.corpus.models import Final, Item
from apps.corpus.queries import set_apart_finals, state_counts
from apps.gazetteer.entries import unsaved
from apps.gazetteer.models import Entry
from apps.questions import answers
from apps.questions.label_set import LabelSet
from benchmarks.speed import filling


def test_the_benchmark_fills_projects_as_the_product_would_have_left_them(cast):
    letters = filling.spans("letters", 100)
    filling.gazetteer(letters, 40)
    greetings = filling.address("greetings", 80)
    assert state_counts(letters) == {"new": 50, "final": 45, "dispute": 5}
    assert set_apart_finals(greetings).count() == 2

    def rows():
        return [list(model.objects.order_by("pk").values()) for model in (Item, Final)]

    before = rows()
    for project in (letters, greetings):
        standing.refresh(project, list(Item.objects.filter(project=project)))
    assert rows() == before
    for each in Annotation.objects.select_related("item"):
        assert answers.clean(each.answer, text=each.item.text, labels=LabelSet(letters.question)) == each.answer
    for entry in Entry.objects.all():
        made = unsaved(letters, entry.text, entry.label, entry.state)
        assert (made.key, made.head, made.folded) == (entry.key, entry.head, entry.folded)
