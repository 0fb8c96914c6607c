"""Which column says who answered, or which columns are each one coder's, where nobody has said so."""

from apps.core.wording import joined
from apps.formats.doubts import Choice
from apps.formats.mapping import column_names, guessing
from apps.formats.mapping.choices import RESERVED, Mapping, Role
from apps.formats.mapping.coder_sets import coder_sets
from apps.formats.mapping.column_names import is_named
from apps.formats.mapping.draft import MOST_CHOICES, Draft, as_metadata, as_options
from apps.formats.mapping.grid import Cells
from apps.formats.records import FormatError
from apps.formats.values import listed, shown

_LEAST_REPEATED = 0.3  # of the rows. Below it, people may only have written the same words


def find_rater(draft: Draft) -> None:
    """In a file with a row for each judgment."""
    found = draft.assignment
    if draft.names_rater or len(found.having(Role.OWN_ANSWER, RESERVED)) > draft.has_parts:
        _refuse_transposed(draft, found.one(Role.ANNOTATOR))
    elif column := next((each for each in found.free if _is_rater(draft, each)), None):
        _refuse_transposed(draft, column)
        found.roles[column] = Role.ANNOTATOR
    elif column := next((each for each in found.free if _may_be_rater(draft, each)), None):
        draft.guess_or_ask(
            f"the same item is on several rows, each with another {shown(column)}.",
            {column: Role.ANNOTATOR},
            as_metadata([column], "Each row is an item of its own"),
            title=f"{shown(column)} says who answered",
        )


def _likely_item(draft: Draft, others: list[str]) -> list[str]:
    return draft.item or guessing.prose_columns(others, draft.grid.head)[:1]


def _is_rater(draft: Draft, column: str) -> bool:
    if not is_named(column, column_names.RATER):
        return False
    item = _likely_item(draft, [each for each in draft.assignment.free if each != column])
    return not item or guessing.repeats_items(draft.grid, item, column)


def _may_be_rater(draft: Draft, column: str) -> bool:
    """A column such as “user” is the author's, unless items repeat and something about them is judged."""
    if not is_named(column, column_names.PERSON):
        return False
    rows, others = draft.grid.head, [each for each in draft.assignment.free if each != column]
    item = _likely_item(draft, others)
    if not item and draft.options.needs_coders and (key := guessing.id_column(others, rows, [], column)):
        item = [key]
    if not item or guessing.share_repeated(rows, item, column) < _LEAST_REPEATED:
        return False
    return draft.has_answers or any(guessing.is_judgment(each, rows, item, column) for each in others)


def _refuse_transposed(draft: Draft, rater: str | None) -> None:
    """Textbooks print a row for each coder and a column for each item."""
    rows, found = draft.grid.sample, draft.assignment
    if not rater or draft.item or draft.has_answers or found.said or len(found.free) < 4:
        return
    if 1 < len(rows) == len({row[rater] for row in rows}) and not guessing.prose_columns(found.free, rows):
        raise FormatError(
            f"{draft.grid.place}the table seems to have a row for each coder and a column for each item. Transpose it, "
            "as a spreadsheet’s Paste Special does. If it is not so, name the items’ column with --id-column."
        )


def find_coders(draft: Draft) -> None:
    """In a file with a column for each coder."""
    found, options, grid = draft.assignment, draft.options, draft.grid
    if draft.names_rater or _names_coders(draft.given) or found.having(Role.INDICATOR, RESERVED) or not found.free:
        return
    known = found.having(Role.OWN_ANSWER)  # from the last file
    last_had_coders = found.inherited is not None and _names_coders(Mapping.of(options.remembered or {}))
    has_text = bool(found.having(Role.TEXT) or guessing.prose_columns(found.free, grid.sample))
    has_only_codes = not has_text and not draft.has_answers
    expected = last_had_coders or has_only_codes or options.needs_coders
    rows = grid.head if expected or options.may_guess else grid.sample
    among = [column for column in grid.columns if column in known or column not in found.roles]
    sets = coder_sets(among, rows, options.labels, expected=expected)
    sets = [each for each in sets if not known or set(each) & set(known)]
    if not (new := list(dict.fromkeys(column for each in sets for column in each if column not in known))):
        return

    if not (options.may_guess or last_had_coders or has_only_codes):
        remark = f"columns kept as metadata, although they look like coders’ answers ({listed(new)})"
        draft.remarks.append((remark, len(new)))
    elif len(sets) > 1:
        choices = [Choice(f"Import {listed(each)}", as_options(dict.fromkeys(each, Role.OWN_ANSWER))) for each in sets]
        raise draft.doubt(
            "the columns seem to hold coders’ answers to several questions, and a project asks one.",
            [*choices[:MOST_CHOICES], *([] if options.needs_coders else [as_metadata(new)])],
        )
    elif options.may_guess or last_had_coders:
        question = f"the last file had no coder {joined(map(shown, new[:9]), 'or')}."
        roles = dict.fromkeys([*known, *new], Role.OWN_ANSWER.value)
        draft.guess_or_ask(question, roles, as_metadata(new), title="Each is one more coder")
        _guess_final(draft, rows)
    else:
        found.roles |= dict.fromkeys(new, Role.OWN_ANSWER)


def _names_coders(mapping: Mapping) -> bool:
    return any(role == Role.OWN_ANSWER for _, _, role in mapping.named())


def _guess_final(draft: Draft, rows: list[Cells]) -> None:
    """The one column that is named like a final, if it holds only the coders' codes."""
    found = draft.assignment
    named = [column for column in found.free if is_named(column, column_names.FINAL)]
    if len(named) == 1 and not found.having(Role.ANSWER, Role.FINAL):
        codes = {row[column] for column in found.having(Role.OWN_ANSWER) for row in rows}
        if {row[named[0]] for row in rows} <= codes | {""}:
            draft.guess({named[0]: Role.FINAL})
