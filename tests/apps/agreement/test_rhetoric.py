import pytest


def test_a_rhetoric_project_reports_alpha_on_rhetoric_or_none_beside_the_four_way_one(cast):
    pairs = [("none", "none"), ("none", "none"), ("sport", "bad-faith argument"), ("sport", "sport")]
    rows = [
        {
            "text": str(n),
            "annotations": [{"annotator": who, "label": label} for who, label in zip("ab", pair, strict=True)],
        }
        for n, pair in enumerate(pairs)
    ]
    cast.load(cast.project("rhetoric", ()), rows)
    measures = cast.client(cast.judge).get("/p/study/agreement/").context["measures"]
    assert [(each["name"], each["overall"].value) for each in measures[:2]] == [
        ("alpha", pytest.approx(1 - 7 * 2 / 38)),
        ("alpha_binary", 1.0),
    ]
