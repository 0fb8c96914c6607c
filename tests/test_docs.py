import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def links(page):
    """Within the repository, as (file, heading)."""
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        name, _, heading = target.partition("#")
        yield (page.parent / name).resolve() if name else page, heading


def headings(page):
    titles = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.name} to {file.name}#{heading}"
        for page in PAGES
        for file, heading in links(page)
        if not file.exists() or (heading and heading not in headings(file))
    ]
    assert not broken


def test_every_page_and_picture_is_linked_to():
    linked = {file for page in PAGES for file, _ in links(page) if file != page}
    assert not {*PAGES[1:], *(ROOT / "docs" / "images").iterdir()} - linked
