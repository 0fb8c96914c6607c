from tests.apps.marked_spans import spans
from tests.apps.pages import Pages

ANSWERS = {
    "same": ([(0, 3, "PER")], [(0, 3, "PER")]),
    "type": ([(0, 3, "PER")], [(0, 3, "LOC")]),
    "edge": ([(11, 19, "LOC")], [(15, 19, "LOC")]),
    "none": ([], []),
}


def read_twice(cast):
    pages = Pages(cast, items=0, task="spans", labels=("PER", "LOC"))
    rows = [
        {
            "id": key,
            "text": "Ann flew to New York",
            "annotations": [{"annotator": f"a{n}", **spans(*each)} for n, each in enumerate(pair)],
        }
        for key, pair in ANSWERS.items()
    ]
    cast.load(pages.project, rows)
    return pages


def test_each_cell_of_the_matrix_opens_its_items(cast):
    pages, cells = read_twice(cast), {}
    for row, line in pages.get("judge", "agreement").context["matrix"]:
        for cell in line:
            if found := pages.get("judge", "items", cell=[row, cell["column"]]).context["items"]:
                cells[row, cell["column"]] = (cell["count"], [item.key for item in found])
    assert cells == {
        ("PER", "PER"): (1, ["same"]),
        ("LOC", "PER"): (1, ["type"]),
        ("", "LOC"): (2, ["edge"]),
        ("", ""): (1, ["none"]),
    }


def test_the_page_and_the_headline_show_the_span_measures(cast):
    pages = read_twice(cast)
    page, headline = pages.get("judge", "agreement").text, pages.get("judge", "agreement-headline").text
    assert all(words in page for words in ("0.333", "0.667", "Token-level kappa", "Unitizing alpha", "AC1 needs"))
    assert "Span F1, exact" in headline and "0.333" in headline and "Too early to judge" in headline
