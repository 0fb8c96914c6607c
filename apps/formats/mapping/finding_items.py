"""Which columns hold the text and the id, where their names do not tell."""

from functools import partial

from apps.core.wording import joined
from apps.formats.doubts import Choice
from apps.formats.mapping import column_names, guessing
from apps.formats.mapping.choices import Role
from apps.formats.mapping.column_names import is_named
from apps.formats.mapping.draft import Draft, as_metadata
from apps.formats.mapping.grid import Cells, Grid, TableGrid
from apps.formats.mapping.known_exports import LABEL_STUDIO
from apps.formats.records import ANSWERS, FormatError
from apps.formats.source import Source
from apps.formats.values import folded, listed, shown


def find_text(draft: Draft) -> None:
    found, grid = draft.assignment, draft.grid
    if found.having(Role.TEXT) or draft.has_parts:
        return
    if found.export is LABEL_STUDIO and len(dialogues := list(filter(partial(_is_dialogue, grid), found.free))) == 1:
        found.roles[dialogues[0]] = Role.TEXT
        return
    prose = guessing.prose_columns(found.free, grid.head)
    has_work = draft.has_answers or draft.names_rater or draft.has_predictions
    if has_work:
        prose = [column for column in prose if not _holds_notes(column, grid.head)]
    if draft.names_rater and found.having(Role.ID) and draft.options.answer_key == ANSWERS:
        prose = [column for column in prose if not guessing.varies(column, draft.item, grid.head)] or prose
    if found.answers_of_export:
        prose = [column for column in prose if not folded(column).startswith("answer.")]
    words = guessing.word_columns(found.free, grid.head) if draft.has_answers or not has_work else []
    words = [column for column in words if not (has_work and _holds_notes(column, grid.head))]
    flat = [each for each in found.free if not any(row[each].startswith(("[", "{")) for row in grid.sample)]
    likely = prose or [each for each in words if each in flat] or ([] if has_work else flat)
    if not likely and has_work:
        return  # codes without their texts
    if found.export and len(prose) == 1:
        found.roles[prose[0]] = Role.TEXT
        return
    question = f'there is no column "text". The columns are {listed(grid.columns)}.'
    if not likely:
        raise FormatError(f"{grid.place}{question} Name the text’s column with --text-column.")
    choices = [Choice(f"The text is in {shown(column)}", {"text_column": column}) for column in likely[:4]]
    texts = likely[:1]
    if draft.names_rater and len(prose) > 1 and not is_named(prose[0], column_names.TEXT):
        texts = [column for column in grid.columns if column in prose]  # such as the turns of a conversation
        title = f"The text is {joined(map(shown, texts))} together"
    else:
        title = choices.pop(0).title
    if has_work:
        choices.append(as_metadata(likely, "The file has codes, and no texts"))
    elif isinstance(grid, TableGrid) and isinstance(grid.table.source, Source):
        choices.append(Choice("Each line is an item, as it stands", {"format": "text"}))
    if isinstance(grid, TableGrid) and not found.roles and draft.options.header_rows is None and grid.table.header.rows:
        choices.append(Choice("The file has no header", {"header_rows": 0}))
    draft.guess_or_ask(question, dict.fromkeys(texts, Role.TEXT) | _likely_id(draft, texts), *choices, title=title)


def _is_dialogue(grid: Grid, column: str) -> bool:
    return all(row[column].startswith("[{") and '"author"' in row[column] for row in grid.sample)


def _holds_notes(column: str, rows: list[Cells]) -> bool:
    """Under “comment” may be the texts, or else what coders noted on some of the rows."""
    is_sparse = len(guessing.filled(column, rows)) < 0.7 * len(rows)
    return column_names.is_note(column) or (is_sparse and is_named(column, column_names.NOTE))


def find_id(draft: Draft) -> None:
    found, grid = draft.assignment, draft.grid
    if texts := found.having(Role.TEXT):
        if draft.options.may_guess:
            draft.guess(_likely_id(draft, texts))
    elif not found.having(Role.ID) and not draft.has_parts:
        if column := guessing.id_column(found.free, grid.head, [], found.one(Role.ANNOTATOR)):
            found.roles[column] = Role.ID
        elif not found.having(Role.OWN_ANSWER):
            raise FormatError(
                f"{grid.place}no column says which item a row is about. The columns are {listed(grid.columns)}. "
                "Name one with --text-column or --id-column."
            )


def _likely_id(draft: Draft, texts: list[str]) -> dict[str, str]:
    """With a row for each judgment, equal texts are one item unless an id tells them apart."""
    found, rater = draft.assignment, draft.assignment.one(Role.ANNOTATOR)
    if not rater or found.having(Role.ID, Role.GROUP) or found.text_is_id:
        return {}
    free = [column for column in found.free if column not in texts]
    if column := guessing.id_column(free, draft.grid.head, texts, rater):
        return {column: Role.ID}
    return {column: Role.GROUP} if (column := guessing.group_column(free, draft.grid.head, texts)) else {}
