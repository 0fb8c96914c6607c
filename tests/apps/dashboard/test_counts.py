from apps.annotation.queries import waiting_count
from apps.annotation.services import leases
from apps.corpus.models import Final, Item
from apps.corpus.queries import source_counts, state_counts
from apps.taggers import queries as taggers
from apps.taggers.models import Prediction


def test_the_overviews_shortcuts_count_what_the_rows_hold(cast):
    project = cast.project()
    cast.items(project, 8)
    for user in (cast.ann, cast.ann, cast.ben):
        cast.label_next(user, project, label="yes")
    for _ in range(2):
        leases.skip(actor=cast.ben, project=project, item_id=leases.serve(actor=cast.ben, project=project).item_id)
    leases.serve(actor=cast.ben, project=project)
    last = Item.objects.latest("pk")
    Final.objects.create(project=project, item=last, answer={"label": "no"}, source="imported")
    Item.objects.filter(pk=last.pk).update(state="final", turn=None)

    counts = state_counts(project)
    assert counts == {"new": 5, "partial": 1, "final": 2}
    assert source_counts(project) == {"unanimous": 1, "imported": 1}
    for user, waiting in ((cast.ann, 5), (cast.ben, 4)):
        assert waiting_count(user, project) == waiting


def test_prelabels_are_lacking_until_the_oldest_and_the_newest_items_have_one(cast, monkeypatch):
    monkeypatch.setattr(taggers, "_ITEMS_LOOKED_AT", 1)
    project = cast.project()
    items = cast.items(project, 3)
    for lacking in (items[0], items[2], None):
        Prediction.objects.all().delete()
        Prediction.objects.bulk_create(
            Prediction(item=item, question=project.question, answer={}) for item in items if item != lacking
        )
        assert taggers.lacks_prelabels(project) == bool(lacking)
