"""Items from one TSV file, or from INCEpTION's zip of annotation/DOCUMENT/USER.tsv and curation/DOCUMENT/USER.tsv."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from typing import NamedTuple

from apps.formats import members
from apps.formats.archives import Archive, ZipMember
from apps.formats.format import Match, refuse_columns
from apps.formats.records import Annotation, BadRow, Final, FormatError, ReadOptions, Record, tally
from apps.formats.source import Source
from apps.formats.values import MAX_NAME
from apps.formats.webanno import layers, passages, sentences

_COPY = re.compile(r"(?:^|/)(annotation|curation)/([^/]+)/([^/]+)\.tsv$")
_PROJECT = re.compile(r"(?:^|/)exportedproject[^/]*\.json$")
_MAX_PROJECT_BYTES = 200_000_000
CURATOR, UNTOUCHED = "CURATION_USER", "INITIAL_CAS"


def match(source: Source, options: ReadOptions) -> Match:
    return Match.CERTAIN if layers.FORMAT_LINE.match(source.head[0].text) else Match.NO


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    """The spans are finals, since a single file does not say who made them."""
    refuse_columns(options, "WebAnno TSV", "--layer")
    choice = layers.choose(layers.read_header(source), options.layer)
    for passage in passages.read([("", sentences.read(source, choice, notes))], _layer_name(choice), notes):
        if isinstance(passage, BadRow):
            yield passage
        else:
            record = _unanswered(passage)
            record.final = Final(passage.answers[0]) if choice else None
            yield record


def _layer_name(choice: layers.LabelFeature | None) -> str:
    return (choice and choice.type.rpartition(".")[2].strip()) or "Span"


def _unanswered(passage: passages.JoinedSentences) -> Record:
    meta = {"sentence_id": passage.first.id} if passage.first.id else {}
    return Record(passage.text, meta=meta, line=passage.first.line)


class _UserFile(NamedTuple):
    user: str
    member: ZipMember


def match_archive(archive: Archive) -> bool:
    if any(_PROJECT.search(member.name) for member in archive.members):
        return True
    first = next((member for member in archive.members if _COPY.search(member.name)), None)
    return first is not None and b"#FORMAT=WebAnno" in archive.start_of(first, 100).replace(b"\0", b"")


def read_archive(archive: Archive, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    refuse_columns(options, "WebAnno TSV", "--layer")
    documents = _documents(archive)
    tally(notes, members.PASSED_OVER, len(archive.members) - sum(map(len, documents.values())))
    # A file's header names only the layers that it uses, so the choice is made over all of them.
    header: dict[layers.TsvLayer, None] = {}
    for copies in documents.values():
        for copy in copies:
            with members.opened(archive, copy.member, options.encoding) as source:
                header.update(dict.fromkeys(layers.read_header(source)))
    choice, unfinished = layers.choose(header, options.layer), _unfinished(archive)
    for document, copies in documents.items():
        for passage in _passages(archive, copies, choice, options, notes):
            if isinstance(passage, BadRow):
                yield passage
                continue
            record = members.named_record(
                f"{document}#{passage.number}", passage.text, file=copies[0].member.name, line=passage.first.line
            )
            record.meta = {"document": document, **_unanswered(passage).meta}
            for (user, _), answer in zip(copies, passage.answers, strict=True) if choice else ():
                if user == UNTOUCHED:
                    if answer["spans"]:
                        notes["spans that came with a document nobody has opened, left out"] += len(answer["spans"])
                elif not answer["spans"] and (document, user) in unfinished:
                    notes["sentences with no spans in unfinished documents, taken as not yet answered"] += 1
                elif user == CURATOR:
                    record.final = Final(answer)
                else:
                    record.annotations.append(Annotation(user, answer))
            yield record


def _documents(archive: Archive) -> dict[str, list[_UserFile]]:
    documents: dict[str, dict[str, ZipMember]] = defaultdict(dict)
    for member in archive.members:
        if found := _COPY.search(member.name):
            folder, document, user = found.groups()
            if len(user) > MAX_NAME or not user.strip():
                raise FormatError(f"In {member.name}: an annotator's name must have 1 to {MAX_NAME} characters.")
            if documents[document].setdefault(CURATOR if folder == "curation" else user, member) is not member:
                raise FormatError(f"The zip file holds {member.name} more than once. Import one project at a time.")
    if not documents:
        raise FormatError(
            "The zip file is an INCEpTION project with no TSV files in it. "
            "Export it again with WebAnno TSV v3 as the secondary format."
        )
    return {
        document: [_UserFile(*each) for each in users.items() if each[0] != UNTOUCHED or len(users) == 1]
        for document, users in documents.items()
    }


def _unfinished(archive: Archive) -> set[tuple[str, str]]:
    """As (document, user). Merely opening a document makes a file, so in these no spans is not an answer."""
    member = next((each for each in archive.members if _PROJECT.search(each.name)), None)
    if member is None:
        return set()
    try:
        project = json.loads(archive.start_of(member, _MAX_PROJECT_BYTES))
        return {
            (each["name"], each["user"])
            for each in project.get("annotation_documents", ())
            if each["state"] != "FINISHED"
        } | {
            (each["name"], CURATOR)
            for each in project.get("source_documents", ())
            if each["state"] != "CURATION_FINISHED"
        }
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise FormatError(
            f"In {member.name}: the documents' states cannot be read. Export the project again, "
            "or take this file out to count every document as finished."
        ) from None


def _passages(
    archive: Archive,
    copies: list[_UserFile],
    choice: layers.LabelFeature | None,
    options: ReadOptions,
    notes: Counter[str],
) -> Iterator[passages.JoinedSentences | BadRow]:
    def named(member: ZipMember, source: Source) -> Iterator[sentences.TsvSentence]:
        with members.naming(member):
            yield from sentences.read(source, choice, notes)

    with ExitStack() as stack:
        files = [
            (member.name, named(member, Source(stack.enter_context(archive.unpacked(member)), options.encoding)))
            for _, member in copies
        ]
        yield from passages.read(files, _layer_name(choice), notes)
