import pytest

from apps.annotation.services import leases
from apps.projects.models import Project
from tests.apps.exchange.exports import exported, lines

SCORE = {"key": "score", "kind": "label", "scale": "ordinal", "labels": ["1", "2"]}
SOURCE = {"key": "source", "kind": "text", "is_required": False}


@pytest.mark.parametrize(
    ("questions", "answer"), [([SCORE], {"label": "2"}), ([SCORE, SOURCE], {"answers": {"score": "2"}})]
)
def test_a_question_called_score_is_not_mixed_up_with_a_taggers_score(cast, questions, answer):
    project = cast.study(questions)
    Project.objects.update(unassisted_percent=0)
    project.refresh_from_db()
    cast.load(project, [{"id": "a", "text": "Late.", "prediction": {"tagger": "t", "score": 0.75, **answer}}])
    assert leases.serve(actor=cast.ann, project=project).prelabel["score"] == "2"
    assert cast.client(cast.ann).get("/p/study/label/").status_code == 200
    cast.label_next(cast.ann, project, score="1")

    [line] = lines(exported(cast, project))
    shown = line["annotations"][0]["prelabel"]
    assert answer.items() <= shown.items() and shown.get("by_question", {"score": shown})["score"]["score"] == 0.75
    again = cast.study(questions, slug="again")
    cast.load(again, [line])
    assert lines(exported(cast, again))[0]["annotations"] == line["annotations"]
