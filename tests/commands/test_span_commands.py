import json
from pathlib import Path

import pytest

from tests.apps.agreement.measures.test_spans import UNITIZING, worked_example
from tests.apps.marked_spans import spans
from tests.commands import test_commands
from tests.shared_data import shared

run = test_commands.run


def test_the_broad_twitter_corpus_gives_its_span_f1(run):
    run("project create btc --task spans")
    run("import btc", shared("btc/double.jsonl"))
    [report] = run("agreement btc --json").rows()
    assert (report["items"], round(report["span_f1"]["value"], 4)) == (543, 0.4686)
    assert sum(label["uses"] for label in report["labels"]) == 212 + 330
    for name in ("span_f1", "span_f1_overlap", "cohen_kappa", "unitizing_alpha"):
        assert report[name]["ci"][0] < report[name]["value"] < report[name]["ci"][1]
    assert "Span F1, exact          0.4686" in run("agreement btc").out


@pytest.mark.parametrize("name", UNITIZING)
def test_a_worked_example_as_one_item_gives_its_unitizing_alpha(run, name):
    length, readings, expected = worked_example(name)
    annotations = [{"annotator": who, **spans(*triples)} for who, triples in readings.items()]
    Path("example").write_text(json.dumps({"text": "x" * length, "annotations": annotations}))
    run("project create p --task spans")
    run("import p example")
    assert run("agreement p --json").rows()[0]["unitizing_alpha"]["value"] == pytest.approx(expected, abs=5e-5)


def test_conll_goes_in_and_comes_out_in_another_scheme(run):
    Path("corpus").write_text("to O\nOslo I-LOC\n\nno\ntags\n")
    run("project create p --task spans")
    run("import p corpus")
    done = run("export p --format conll --scheme BIOES --tokens-only")
    assert done.out == "to\tO\nOslo\tS-LOC\n\n" and "having no final: 1" in done.err
    assert "belongs to --format conll" in run("export p --scheme io", fails=True).err
