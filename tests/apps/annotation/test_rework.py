import pytest
from django.urls import reverse

from apps.annotation.models import Annotation
from apps.annotation.services.rework import send_back
from apps.corpus.models import Final


@pytest.fixture
def sent_back(cast):
    """Ann has answered four items, and the first, on which Ben differs, has come back to her."""
    project = cast.project(labels=("yes", "no", "maybe"))
    items = cast.items(project, 4)
    for _ in items:
        cast.label_next(cast.ann, project, label="yes")
    cast.label_next(cast.ben, project, label="no")
    own = Annotation.objects.get(item=items[0], annotator=cast.ann)
    send_back(actor=cast.judge, project=project, item_id=items[0].pk, annotation_id=own.pk, comment="Look again")
    return items[0]


@pytest.mark.parametrize("route, slip", [("submit", {"label": "maybe", "based_on": 1}), ("skip", {})])
def test_back_opens_the_work_that_was_sent_back_and_a_slip_in_it_can_be_corrected(cast, sent_back, route, slip):
    client, place = cast.client(cast.ann), {"done": 3, "total": 4, "sent_back": "yes"}

    def post(name, **fields):
        return client.post(reverse(name, args=["study", sent_back.pk]), fields, headers={"HX-Request": "true"})

    assert ">3 of 4<" in client.get(reverse("label", args=["study"])).text
    back = reverse("revisit", args=["study", sent_back.pk])
    for card in (post(route, **slip, **place), client.get(reverse("label", args=["study"]))):
        assert f'hx-get="{back}"' in card.text and ">4 of 4<" in card.text

    page = client.get(back)
    assert "Answer again to change it" in page.text
    assert post("submit", label="no", based_on=page.context["own"].revision).status_code == 200
    assert Final.objects.get(item=sent_back).answer == {"label": "no"}
    assert Annotation.objects.measured().get(item=sent_back, annotator=cast.ann).answer == {"label": "yes"}
