import argparse
import re
from pathlib import Path

from django.core.management import BaseCommand, get_commands, load_command_class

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


def usages(words, parser):
    """Yield each command and subcommand, as in "review fit", with its flags."""
    yield words, {flag for action in parser._actions for flag in action.option_strings}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, subparser in action.choices.items():
                yield from usages(f"{words} {name}", subparser)


def test_every_command_and_flag_is_in_the_reference():
    page = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    mentioned = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", page))
    from_django = set(BaseCommand().create_parser("doubleread", "any")._option_string_actions)
    missing = []
    for name, app in get_commands().items():
        # migrate is Django's command, with Django's flags.
        if app != "doubleread" or name == "migrate":
            continue
        for words, flags in usages(name, load_command_class(app, name).create_parser("doubleread", name)):
            if not re.search(rf"`{words}[ `]", page):
                missing.append(words)
            missing += [f"{words} {flag}" for flag in sorted(flags - from_django - mentioned)]
    assert not missing


def test_the_settings_page_lists_exactly_the_variables_that_the_code_reads():
    sources = [file for package in ("apps", "doubleread", "workers") for file in (ROOT / package).rglob("*.py")]
    internal = {"DOUBLEREAD_SUPERVISOR_PID"}
    assert variables([ROOT / "docs" / "settings.md"]) == variables([*sources, ROOT / "compose.yaml"]) - internal


def variables(files):
    return {name for file in files for name in re.findall(r"DOUBLEREAD_\w*[A-Z\d]\b", file.read_text(encoding="utf-8"))}
