"""Which column holds the answer, where its name does not tell."""

from apps.formats.doubts import Choice
from apps.formats.mapping import guessing, label_lists
from apps.formats.mapping.choices import Role
from apps.formats.mapping.draft import MOST_CHOICES, Draft, as_metadata
from apps.formats.mapping.grid import ObjectGrid
from apps.formats.records import FormatError
from apps.formats.values import folded, listed, shown


def find_spans(draft: Draft) -> None:
    """In a table of spaCy's examples, as a data frame saves them."""
    found, grid = draft.assignment, draft.grid
    if draft.options.answer_key == "spans" and not draft.has_answers and not isinstance(grid, ObjectGrid):
        named = [each for each in found.free if folded(each) in ("entities", "ents", "annotations", "annotation")]
        found.propose({each: Role.ANSWER for each in named if any(holds_spans(row[each]) for row in grid.sample)})


def holds_spans(cell: str) -> bool:
    match label_lists.structure_in(cell):
        case [[int(), int(), str()], *_] | {"entities": [[int(), int(), str()], *_]}:
            return True
        case [{"start": int(), "end": int(), "label": str()}, *_]:
            return True
    return False


def find_answer(draft: Draft) -> None:
    found, options, grid = draft.assignment, draft.options, draft.grid
    if draft.has_answers or (options.annotator and found.having(Role.FINAL)):
        return
    if not draft.names_rater:
        if options.may_guess and (column := guessing.label_column(found.free, grid.head, options.labels)):
            draft.guess({column: Role.ANSWER})
        return
    is_native = isinstance(grid, ObjectGrid) and grid.find("annotator") and not (found.said or options.annotator)
    if is_native and not found.answers_of_export:
        return  # any line of the native file may lack an answer

    likely = _likely_answers(draft)
    if found.answers_of_export and len(likely) < 2:  # with none, nobody has answered yet
        found.roles |= dict.fromkeys(likely, Role.ANSWER)
        return
    question = "the file is annotators’ work, but no column is named as their answer."
    if not likely:
        raise FormatError(
            f"{grid.place}{question} The columns are {listed(grid.columns)}. Name it with --label-column."
        )
    choices = [Choice(f"The answer is in {shown(column)}", {"label_column": column}) for column in likely]
    rater = found.one(Role.ANNOTATOR)
    others = []
    if rater and rater not in found.said and not (found.export or options.needs_coders):
        others = [as_metadata([rater], f"The file has no answers, and {shown(rater)} is metadata")]
    if len(likely) > 1:
        raise draft.doubt(question, [*choices[:MOST_CHOICES], *others])
    draft.guess_or_ask(question, {likely[0]: Role.ANSWER}, *others, title=choices[0].title)


def ignore_other_questions(draft: Draft) -> None:
    """As metadata, the answers to Label Studio's other questions would be shown to annotators."""
    found = draft.assignment
    free = [column for column in found.answers_of_export if column not in found.roles]
    if others := [column for column in free if any(guessing.RESULT.match(row[column]) for row in draft.grid.head)]:
        found.roles |= dict.fromkeys(others, Role.IGNORED)
        draft.remarks.append((f"columns not kept, since they answer other questions ({listed(others)})", len(others)))


def _likely_answers(draft: Draft) -> list[str]:
    found, rows, rater = draft.assignment, draft.grid.head, draft.assignment.one(Role.ANNOTATOR)
    among = [column for column in found.answers_of_export or found.free if column not in found.roles]
    item = draft.item
    if not item and (key := guessing.id_column(among, rows, [], rater)):
        item, among = [key], [column for column in among if column != key]
    # Label Studio has a column for each question, and some may ask for spans and others for choices.
    with_spans = [each for each in among if any(row[each].startswith("[{") and '"start"' in row[each] for row in rows)]
    fitting = [column for column in among if (column in with_spans) == (draft.options.answer_key == "spans")]
    return guessing.answer_columns(fitting or among, rows, draft.options.labels, item, rater)
