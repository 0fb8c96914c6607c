"""A kind whose answers never disagree, as free text must be."""

from unittest.mock import patch

import pytest

from apps.adjudication.queries import waiting_count
from apps.agreement.table import Reading
from apps.corpus.models import Item
from apps.projects import presets
from apps.quality.calibration.queries import group_by_answer
from apps.questions.kinds import KINDS
from tests.apps.pages import Pages
from tests.seams.number import Number

pytestmark = pytest.mark.django_db(transaction=True)


class Remark(Number):
    def agree(self, first, second):
        return True


def test_it_makes_no_dispute(cast, command, tmp_path):
    with patch.dict(KINDS, remark=f"{__name__}.Remark"), patch.dict(presets.PRESETS):
        presets.offer_kinds_without_a_task()
        pages = Pages(cast, items=1, task="remark", labels=())
        pages.project.third_reading = True
        pages.project.save()
        for name, value in (("ann", "1"), ("ben", "2")):
            pages.post(name, "submit", pages.served(name), remark=value)
        (tmp_path / "sheet.csv").write_text("id,text,x,y\nimported,Text,3,4\n")
        command("import", "study", tmp_path / "sheet.csv", "--annotator-columns", "x,y")
        assert list(Item.objects.values_list("state", flat=True)) == ["final", "final"]
        assert waiting_count(pages.project) == 0
        in_a_round = [Reading(1, name, {"remark": name}) for name in ("ann", "ben")]
        assert len(group_by_answer(pages.project.question, in_a_round)) == 1
