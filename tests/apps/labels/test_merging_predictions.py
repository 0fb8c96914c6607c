import io
import json

from django.core.management import call_command

from apps.exchange.undoing.services import start_undo
from apps.jobs.models import Job
from apps.labels.services import merge_labels, undo_merge
from apps.taggers.models import FormerPrediction, Prediction
from tests.workers.tasks.test_prelabelling import TEXTS, THEIRS, Study


def merged(study):
    return merge_labels(**study.given, label_id=study.label("PER"), into_id=study.label("LOC"))


def spans(rows):
    return [each.answer["spans"] for each in rows.order_by("item")]


def test_undoing_a_merge_reaches_an_imported_prediction_that_is_no_longer_the_prelabel(cast, tiny_ner):
    study = Study(cast, tiny_ner, prediction=THEIRS)
    merge = merged(study)
    study.train()
    undo_merge(**study.given, merge=merge)
    assert spans(Prediction.objects.filter(is_prelabel=False)) == [THEIRS["spans"]] * 12


def test_undoing_a_merge_reaches_a_prediction_that_is_kept_for_its_versions_score(cast, tiny_ner):
    study = Study(cast, tiny_ner, texts=TEXTS[:1])
    study.train()
    cast.label_next(cast.ann, study.project, spans=THEIRS["spans"])
    before, merge = spans(Prediction.objects), merged(study)
    assert spans(Prediction.objects) != before
    study.train()
    undo_merge(**study.given, merge=merge)
    assert spans(FormerPrediction.objects) == before


def test_undoing_a_merge_reaches_a_prediction_that_undoing_an_import_brought_back(cast, tiny_ner, tmp_path):
    study = Study(cast, tiny_ner, texts=TEXTS[:1], prediction=THEIRS)
    (tmp_path / "in.jsonl").write_text(json.dumps({"id": "i0", "text": TEXTS[0], "prediction": THEIRS | {"score": 1}}))
    call_command("import", "study", tmp_path / "in.jsonl", stdout=io.StringIO(), stderr=io.StringIO())
    job, merge = Job.objects.latest("pk"), merged(study)
    start_undo(**study.given, job=job)
    undo_merge(**study.given, merge=merge)
    assert [each.origin | each.answer for each in Prediction.objects.prelabels(study.project.question)] == [THEIRS]
