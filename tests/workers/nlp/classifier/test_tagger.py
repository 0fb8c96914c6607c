import csv
from dataclasses import replace

import pytest

from apps.taggers import catalogue
from benchmarks import classifier as benchmark
from workers.nlp.classifier import tagger
from workers.nlp.contract import Example, ModelError


def finals(count, answer=lambda n: {"label": ["address", "reference"][n % 2]}):
    return [Example(f"text {n}", answer=answer(n), meta={"site": n % 2, "likes": n}) for n in range(count)]


@pytest.mark.parametrize(
    ("given", "settings", "message"),
    [
        ([], {}, "at least 20 finals with different texts, and the project has 0"),
        (finals(12) * 3, {}, "Settle 8 more"),
        (finals(30, lambda n: {"label": "address"}), {}, "two labels with at least 3 .* address 30, reference 0"),
        (finals(30, lambda n: {"labels": ["address"]}), {}, "at least 3 lack"),
        (finals(30), {"group": "thread"}, "no final has that metadata. Their columns are: likes, site"),
        (finals(30), {"group": "site"}, "at least 5 separate groups, and there are 2"),
        (finals(30), {"score_column": "likes"}, "numbers from 0 to 1"),
        (
            finals(30, lambda n: {"labels": ["address"][: n % 2]}),
            {"score_column": "site"},
            "Leave “Score column” empty",
        ),
    ],
)
def test_what_is_lacking_is_said_before_any_model_is_fetched(make_training, given, settings, message):
    with pytest.raises(ModelError, match=message):
        training = make_training(given, base="never/fetched", settings=settings)
        tagger.train(replace(training, multi_label=any("labels" in final.answer for final in given)))


def test_another_models_scores_may_have_decimal_commas(make_training, encoder):
    given = [replace(final, meta={"other": "0,25" if n % 2 else "0,75"}) for n, final in enumerate(finals(40))]
    [table] = tagger.train(make_training(given, base=encoder, settings={"epochs": 1, "score_column": "other"})).tables
    assert [(row["n"], row["f1"]) for row in table["rows"] if "other" in row["model"]] == [(4, 1)]


def test_the_pages_ask_for_as_many_finals_as_training_does():
    assert catalogue.named("classifier").fewest_finals == tagger.FEWEST_TEXTS


def test_the_automatic_settings_are_the_papers_at_the_papers_size():
    assert tagger.choose_schedule({}, 768, 464) == (10, 32, 4e-5)
    assert tagger.choose_schedule({}, 384, 40) == (20, 8, 2e-4)
    assert tagger.choose_schedule({"epochs": 1, "batch_size": 2, "learning_rate": 0.1}, 768, 464) == (1, 2, 0.1)


def test_no_test_final_reaches_either_model(make_training, encoder, monkeypatch):
    seen, fine_tune, ngrams = set(), tagger.fine_tune, tagger.ngram_probabilities

    def watched_fine_tune(base, texts, targets, **more):
        seen.update(texts, more["dev"][0])
        return fine_tune(base, texts, targets, **more)

    monkeypatch.setattr(tagger, "fine_tune", watched_fine_tune)
    monkeypatch.setattr(tagger, "ngram_probabilities", lambda texts, *more: seen.update(texts) or ngrams(texts, *more))
    given = finals(100)
    trained = tagger.train(make_training(given, base=encoder, settings={"epochs": 1}))
    scored = {final.text for final in given if any(final.answer is answer for answer, _ in trained.held_out)}
    assert (trained.learned_from, len(seen), len(scored), seen & scored) == (80, 90, 10, set())


def test_the_benchmark_prints_the_table_and_the_rate_on_counter_speech(encoder, tmp_path, capsys):
    kinds = [("hateful", "derog_h"), ("non-hateful", "counter_quote_nh")]
    with (tmp_path / "cases.csv").open("w", newline="") as file:
        rows = [(f"text {n}", n // 2, *kinds[n // 2 % 2]) for n in range(40)]
        csv.writer(file).writerows([("test_case", "templ_id", "label_gold", "functionality"), *rows])
    benchmark.main([str(tmp_path / "cases.csv"), "--base", encoder, "--epochs", "1"])
    out = capsys.readouterr().out
    assert "hateful against non-hateful, 2 of 4" in out and "counter-speech, 2 cases of 1 template:" in out
