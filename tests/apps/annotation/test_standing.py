import random
from contextlib import suppress

import pytest
from django.utils import timezone

from apps.adjudication.services import rule
from apps.annotation import standing
from apps.annotation.models import Annotation, Exposure, Lease
from apps.annotation.services import answers, leases
from apps.annotation.services.blindness import record_seen
from apps.core.errors import Refused
from apps.corpus.models import OPEN, Item
from tests.apps.pages import Pages, counted, final_of, fresh


def act(pages, chance):
    cast, project = pages.cast, pages.project
    user, item = chance.choice([cast.ann, cast.ben, cast.cat]), fresh(chance.choice(pages.items))
    own, answer = {"actor": user, "project": project}, {"label": chance.choice(["yes", "no"])}
    match chance.choice(["serve"] * 6 + ["submit"] * 8 + ["skip", "back", "flag", "expire", "see", "rule", "set"]):
        case "serve":
            if lease := leases.serve(**own):
                assert not Annotation.objects.filter(item=lease.item, annotator=user).exists()
                assert not Exposure.objects.filter(item=lease.item, user=user).exists()
        case "submit":
            if served := list(Lease.objects.filter(annotator=user).order_by("served_at")):
                item = chance.choice([served[-1], chance.choice(served)]).item
                before = len(counted(item))
                answers.submit(**own, item_id=item.pk, answer=answer, based_on=chance.randrange(3))
                assert len(counted(item)) <= max(before, project.readings_wanted(item.key))
        case "skip":
            leases.skip(**own, item_id=item.pk)
        case "back":
            leases.bring_back_skipped(**own)
        case "flag":
            answers.flag(**own, item_id=item.pk, text="Look")
        case "expire":
            Lease.objects.filter(annotator=user).update(expires_at=timezone.now())
        case "see":
            record_seen(**own, items=[item])
        case "rule":
            ruling = {"outcome": chance.choice(["settled", "discarded", "reopened", "returned"]), "answer": answer}
            rule(actor=cast.judge, project=project, item_id=item.pk, revision=item.revision, **ruling)
        case "set":
            pages.set(readings=chance.randint(1, 3), overlap_percent=chance.choice([50, 100]))


@pytest.mark.parametrize("seed", range(5))
def test_no_sequence_of_actions_leaves_an_item_unlike_its_recomputation(cast, seed):
    pages, chance = Pages(cast, items=8), random.Random(seed)
    pages.project.seed = seed
    pages.project.save()
    fields = ("state", "turn", "closed_to", "revision", "final__answer", "final__source")
    for _ in range(100):
        with suppress(Refused):
            act(pages, chance)
        stored = list(Item.objects.order_by("pk").values_list(*fields))
        standing.refresh(pages.project, list(Item.objects.all()))
        assert list(Item.objects.order_by("pk").values_list(*fields)) == stored
        assert all((state == "final") == bool(final) for state, *_, final, _ in stored)


def test_asking_for_more_readings_opens_no_closed_item(cast):
    pages = Pages(cast, items=1)
    item = pages.dispute()
    pages.set(readings=3)
    pages.post("ann", "flag", item, text="Hard")
    assert fresh(item).state not in OPEN
    pages.post("ben", "submit", item, label="yes", based_on=1)
    assert final_of(item) == ({"label": "yes"}, "unanimous")
