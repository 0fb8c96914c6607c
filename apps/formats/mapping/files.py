"""The mapping that a file would be read by, for showing it before anything is imported."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from apps.formats import documents, jsonl, members, registry, spreadsheets
from apps.formats.columns import reader
from apps.formats.conll.choosing import is_token_table
from apps.formats.doubts import Doubt
from apps.formats.format import Format
from apps.formats.mapping import guessing
from apps.formats.mapping.choices import Mapping, Role
from apps.formats.mapping.grid import ObjectGrid, as_text
from apps.formats.mapping.parts import Authorship
from apps.formats.mapping.proposal import Proposal
from apps.formats.mapping.proposing import propose
from apps.formats.mapping.sheets import choose_sheets
from apps.formats.parquet import format as parquet
from apps.formats.parquet.shards import columns_in, shards_of
from apps.formats.records import BadRow, FormatError, ReadOptions
from apps.formats.source import Source
from apps.formats.zip_reading import ZipReader


def proposal_for(path: Path, format: str | None, options: ReadOptions) -> Proposal | None:
    """None where the file has no named columns, or cannot be opened; reading it then says why.

    Of a zip or a workbook, it describes the first file or sheet that is read.
    """
    named, options = registry.READABLE.get(format or ""), options.with_shorthands()
    # Roles that do not fit the file are reported by reading it. Its columns must still be shown, to mend them.
    for attempt in (options, options.without_roles()):
        with suppress(FormatError, OSError):
            source = Source(path, options.encoding)
            found = _of_zip(source, named, attempt) if source.archive else _of_file(source, named, attempt)
            if found and attempt is not options:
                said = {name: role for _, name, role in options.named() if name in found.columns}
                found = replace(found, mapping=Mapping.of(options.said()), roles=found.roles | said, doubt=None)
            return found
    return None


def _of_zip(source: Source, named: Format | None, options: ReadOptions) -> Proposal | None:
    assert source.archive
    zipped = ZipReader(source.archive, registry.FORMATS, registry.best_format, named, options)
    parts, doubt, authorship = zipped.parts(), None, Authorship(False)
    tables = {each.name: each for each in parts if not each.name.lower().endswith((".txt", ".ann"))}
    if shards := shards_of(source.archive):
        with members.opened(source.archive, shards[0], None) as inner:
            inner.shared_columns = columns_in(shards[0].name)
            return _of_file(inner, named, options)
    if (member := next((each for each in source.archive.members if each.name in tables), None)) is None:
        return None
    try:
        authorship = zipped.authorship()
    except Doubt as error:
        doubt = error
    part = tables[member.name]
    with members.opened(source.archive, member, options.encoding) as inner:
        found = _of_file(
            inner, named, authorship.options_for(part, options) if len(parts) > 1 or authorship.are_coders else options
        )
    if found:
        found.mapping = replace(found.mapping, annotator=options.annotator, annotator_from=options.annotator_from)
        found.parts, found.doubt = {each.name: authorship.of(each) for each in parts}, found.doubt or doubt
    return found


def _of_file(source: Source, named: Format | None, options: ReadOptions) -> Proposal | None:
    format: Format | None = named or registry.best_format(source, options)[0]
    if format is spreadsheets.XLSX:
        return _of_workbook(source, options)
    if format is parquet.FORMAT:
        format = parquet.reader_of(source, options)
    given, options = options, registry.with_annotator_named(options)
    if format is spreadsheets.CSV and not is_token_table(source, options):
        found = reader.propose_for_table(source, options)
    elif format is None or format.package or not documents.first_objects(source):
        return None
    elif format is jsonl.FORMAT:
        found = propose(ObjectGrid(source), options)
    else:
        found = _of_tool(source, options)
    found.mapping = replace(found.mapping, annotator=given.annotator, annotator_from=given.annotator_from)
    return found


def _of_workbook(source: Source, options: ReadOptions) -> Proposal | None:
    sheets = choose_sheets(spreadsheets.XLSX, source, replace(options, most_rows=options.most_rows or 5000))
    parts, authorship = sheets.parts, sheets.authorship
    is_plain = len(parts) == 1 and not authorship.are_coders
    if is_token_table(sheets.read[0], options):
        return None
    found = reader.propose_for_table(sheets.read[0], options if is_plain else authorship.options_for(parts[0], options))
    found.mapping = replace(found.mapping, annotator=options.annotator, annotator_from=options.annotator_from)
    found.sheet = parts[0].name if len(parts) == 1 and (sheets.others or options.sheet) else None
    found.parts, found.doubt = {each.name: authorship.of(each) for each in parts}, sheets.doubt or found.doubt
    return found


def _of_tool(source: Source, options: ReadOptions) -> Proposal:
    """An annotation tool's own JSON, in which only what a person says has a role."""
    # A task of Label Studio keeps its columns under "data".
    rows = [each["data"] if isinstance(each.get("data"), dict) else each for each in documents.first_objects(source)]
    columns = list(dict.fromkeys(key for row in rows for key in row))
    sample = [{column: as_text(row.get(column))[:2000] for column in columns} for row in rows]
    roles = {name: role for _, name, role in options.named() if name in columns}
    found = Proposal(Mapping.of(options.said()), columns, [list(row.values()) for row in sample], roles)
    if options.may_guess and not options.text_column and _asks_for_text(source, options):
        for column in guessing.prose_columns([each for each in columns if each not in roles], sample)[:1]:
            found.mapping, found.guessed = replace(found.mapping, text_column=column), {column}
            roles[column] = Role.TEXT
    return found


def _asks_for_text(source: Source, options: ReadOptions) -> bool:
    try:
        first = next(registry.read(source.given, format=None, options=replace(options, most_rows=1), notes=Counter()))
    except FormatError as error:
        return "--text-column" in str(error)
    return isinstance(first, BadRow) and "--text-column" in first.cause
