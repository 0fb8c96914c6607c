"""A zip of brat's files as items: which folders are people, and which files are one document."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from apps.formats import members, values
from apps.formats.answers import of_spans
from apps.formats.archives import Archive, ZipMember
from apps.formats.brat import names, standoff
from apps.formats.format import Match, refuse_columns
from apps.formats.records import Annotation, BadRow, Final, FormatError, ReadOptions, Record, tally
from apps.formats.source import Source
from apps.formats.values import RowError

_ANN_LINE = re.compile(r"T\d+\t\S+ \d+ \d+[;\t]|[REAMN#]\d+\t\S+[ :][TE]\d|R\d+\t\S+ \w+:[TE]\d")
_FINAL_FOLDERS = {names.FINALS, "final", "gold", "curation", "curated", "adjudicated", "consensus"}
_MAX_CONFIGURATION_BYTES = 5_000_000


class _Files(NamedTuple):
    """One folder's copy of a document."""

    annotator: str | None  # None for the final
    text: ZipMember
    spans: ZipMember | None


def match(source: Source, options: ReadOptions) -> Match:
    return Match.CERTAIN if _ANN_LINE.match(source.head[0].text) else Match.NO


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    raise FormatError(
        "brat keeps each text in a .txt file and its spans in an .ann file, and one is not enough. "
        "Zip them together, or give their folder to doubleread import."
    )


def match_archive(archive: Archive) -> bool:
    suffixes = {member.name[-4:].lower() for member in archive.members}
    return ".ann" in suffixes or (".txt" in suffixes and bool(_configurations(archive)))


def read_archive(archive: Archive, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    refuse_columns(options, "brat", "another --format")
    texts, answers = _by_stem(archive, ".txt"), _by_stem(archive, ".ann")
    # A document may be called README, which is junk only while it has no spans beside it.
    texts |= {each.name[:-4]: each for each in archive.junk if each.name[:-4] in answers and each.name[-4:] == ".txt"}
    if not texts:
        raise FormatError("The zip file holds brat's .ann files, but not the .txt files with their texts. Add those.")
    others = sum(member.name[-4:].lower() not in (".txt", ".ann") for member in archive.members)
    tally(notes, members.PASSED_OVER, others)
    for stem, member in answers.items():
        if stem not in texts:
            yield BadRow(1, "there is no .txt file of the same name beside it").within(member.name)
    labels = _labels(archive)
    for name, copies in _documents(texts, answers, notes).items():
        yield from _document(archive, name, copies, labels, options, notes)


def _by_stem(archive: Archive, suffix: str) -> dict[str, ZipMember]:
    found: dict[str, ZipMember] = {}
    for member in archive.members:
        if member.name.lower().endswith(suffix) and found.setdefault(member.name[:-4], member) is not member:
            raise FormatError(f"The zip file holds {member.name} twice. Zip the folder again.")
    return found


def _configurations(archive: Archive) -> list[ZipMember]:
    return [member for member in archive.junk if member.name.rpartition("/")[2] == names.CONFIGURATION]


def _labels(archive: Archive) -> dict[str, str]:
    """The label behind each type name, where our export had to change its spelling for brat."""
    labels = {}
    for member in _configurations(archive)[:1]:
        for line in archive.start_of(member, _MAX_CONFIGURATION_BYTES).decode(errors="replace").split("\n"):
            if line.startswith(names.LABEL_COMMENT):
                kind, _, label = line.removeprefix(names.LABEL_COMMENT).partition(" ")
                with suppress(RowError):
                    labels[kind] = values.filled(values.parse_json(label), "the label")
    return labels


def _documents(
    texts: dict[str, ZipMember], answers: dict[str, ZipMember], notes: Counter[str]
) -> dict[str, list[_Files]]:
    """Group the files by document, and work out from its folder whose each one is."""
    shared = "/".join(os.path.commonprefix([stem.split("/")[:-1] for stem in texts]))  # noqa: RUF071 (whole parts)
    # Ignore the outer folders that all files share, down to one called annotators.
    people = re.search(rf"(^|/)(?={names.ANNOTATORS}(/|$))", shared)
    skip = people.end() if people else len(shared) + bool(shared)
    folders = {stem[skip:].partition("/")[0] for stem in texts if "/" in stem[skip:]}
    is_ours = names.ANNOTATORS in folders or folders == {names.FINALS, names.UNANSWERED}
    by_people = not is_ours and _folders_are_people(texts, skip)
    if len(folders) > 1 and not is_ours and not by_people:
        advice = "put people's folders in one called annotators"
        notes[f"folders that share no document, taken as finals ({advice})"] += len(folders)
    documents = defaultdict(list)
    for stem, text in texts.items():
        parts, annotator = stem[skip:].split("/"), None
        if is_ours and parts[0] == names.ANNOTATORS and len(parts) > 2:
            annotator, parts = parts[1], parts[2:]
        elif (is_ours or by_people) and len(parts) > 1 and parts[0].lower() in (*_FINAL_FOLDERS, names.UNANSWERED):
            parts = parts[1:]
        elif by_people and len(parts) > 1:
            annotator, parts = parts[0], parts[1:]
        name = "/".join(map(names.original, parts))
        documents[name].append(_Files(annotator and names.original(annotator), text, answers.get(stem)))
    return documents


def _folders_are_people(texts: dict[str, ZipMember], skip: int) -> bool:
    """Annotators' folders share documents, with the same name and text. Those of train and test do not."""
    paths = [(stem[skip:].partition("/")[2], text.info.CRC) for stem, text in texts.items() if "/" in stem[skip:]]
    return len(set(paths)) < len(paths)


def _document(
    archive: Archive, name: str, copies: list[_Files], labels: dict[str, str], options: ReadOptions, notes: Counter[str]
) -> Iterator[Record | BadRow]:
    record = None
    for copy in copies:
        try:
            with members.opened(archive, copy.text, options.encoding) as source:
                text = values.filled(members.whole_text(source, notes), "the text")
            if record and text != record.text:
                raise RowError(f"the text differs from that of {record.file}, though it is the same document")
            if copy.annotator is not None:
                values.name(copy.annotator, "the annotator's name", values.MAX_NAME)
        except RowError as error:
            yield BadRow(1, str(error)).within(copy.text.name)
            continue
        if copy.spans is None:
            record = record or members.named_record(name, text, file=copy.text.name)
            continue
        with members.opened(archive, copy.spans, options.encoding) as source:
            spans = standoff.read_spans(source.lines(notes), text, notes)
        if isinstance(spans, BadRow):
            yield spans.within(copy.spans.name)
            continue
        record = record or members.named_record(name, text, file=copy.text.name)
        if not spans:
            notes["files with no spans, taken as the answer “no spans”"] += 1
        answer = of_spans(sorted(span._replace(label=labels.get(span.label, span.label)) for span in spans))
        if copy.annotator is not None:
            record.annotations.append(Annotation(copy.annotator, answer))
        elif record.final and record.final.answer != answer:
            yield BadRow(1, "another folder has other final spans for this document").within(copy.spans.name)
        else:
            record.final = Final(answer)
    if record:
        yield record
