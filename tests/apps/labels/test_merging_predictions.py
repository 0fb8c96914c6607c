from apps.labels.services import merge_labels, undo_merge
from apps.taggers.models import FormerPrediction
from tests.workers.tasks.test_prelabelling import THEIRS, Study


def test_undoing_a_merge_reaches_an_imported_prediction_that_was_set_aside_meanwhile(cast, tiny_ner):
    study = Study(cast, tiny_ner, prediction=THEIRS)
    merge = merge_labels(**study.given, label_id=study.label("PER"), into_id=study.label("LOC"))
    study.train()
    undo_merge(**study.given, merge=merge)
    assert [each.answer["spans"] for each in FormerPrediction.objects.all()] == [THEIRS["spans"]] * 12
