"""Proposes the mapping of a file of items. What its content leaves in doubt is asked, with the likely answers."""

from dataclasses import replace
from pathlib import PurePosixPath

from apps.formats import native, questions
from apps.formats.doubts import Choice, Doubt
from apps.formats.mapping import (
    finding_answers,
    finding_indicators,
    finding_items,
    finding_people,
    finding_questions,
    predictions,
)
from apps.formats.mapping.assigning import Scheme, assign
from apps.formats.mapping.choices import RESERVED, SHORTHANDS, Mapping, Role, for_question, split_role
from apps.formats.mapping.draft import Draft
from apps.formats.mapping.grid import Grid, ObjectGrid
from apps.formats.mapping.known_exports import KNOWN_EXPORTS, OUR_OWN
from apps.formats.mapping.proposal import Proposal
from apps.formats.records import ANSWERS, FormatError, ReadOptions
from apps.formats.shapes import BUILT_IN
from apps.formats.values import folded, shown

USUAL_NAMES = ("text", "id", "label", "labels", "final", "annotator", "mention", "mention_start", "mention_end")
_TIMES = ("annotated_at", "answered_at", "labelled_at", "labeled_at")  # "date" could as well be the text's
_SCHEME = Scheme(
    roles=tuple(Role),
    several=(
        Role.TEXT,
        Role.METADATA,
        Role.TRAIT,
        Role.OWN_ANSWER,
        Role.INDICATOR,
        Role.PREDICTION,
        Role.IGNORED,
        RESERVED,
    ),
    usual={Role.TEXT: ["text"], Role.ID: ["id"]},
    exports=KNOWN_EXPORTS,
    rivals=[
        (Role.ANSWER, Role.INDICATOR),
        (Role.OWN_ANSWER, Role.ANNOTATOR),
        (Role.OWN_ANSWER, Role.INDICATOR),
        (Role.ID, Role.GROUP),
    ],
)
_OF_SEVERAL_QUESTIONS = replace(
    _SCHEME,
    several=(*_SCHEME.several, Role.ANSWER, Role.FINAL),
    rivals=[(Role.OWN_ANSWER, Role.ANNOTATOR), (Role.ID, Role.GROUP)],
)


def propose(grid: Grid, options: ReadOptions, header_rows: int | None = None) -> Proposal:
    """Raises FormatError if what was said does not fit the file."""
    if OUR_OWN.fits(grid.columns) and (is_keyed := bool(grid.matching("final:*"))) != (options.answer_key == ANSWERS):
        options = replace(options, answer_key=ANSWERS if is_keyed else "label", shape=None)
    has_several = options.answer_key == ANSWERS
    draft = Draft(assign(grid, options, _OF_SEVERAL_QUESTIONS if has_several else _SCHEME), options)
    _find_by_name(draft)
    predictions.find(draft)
    try:
        if has_several:
            _find_for_several(draft)
        elif draft.assignment.export is not OUR_OWN:
            finding_people.find_rater(draft)
            finding_answers.find_spans(draft)
            finding_indicators.find_indicators(draft)
            finding_people.find_coders(draft)
            finding_items.find_text(draft)
            finding_answers.find_answer(draft)
            finding_answers.ignore_other_questions(draft)
            finding_items.find_id(draft)
        _check(draft)
    except Doubt as doubt:
        return _proposal(draft, header_rows, doubt)
    except FormatError as fault:
        return replace(_proposal(draft, header_rows, None), fault=fault)
    return _proposal(draft, header_rows, None)


def _find_for_several(draft: Draft) -> None:
    if draft.assignment.export is OUR_OWN:
        finding_questions.read_export(draft)
    else:
        finding_people.find_rater(draft)
        finding_questions.find_by_name(draft)
        finding_items.find_text(draft)
        finding_questions.find_by_content(draft)
        if not draft.has_answers:
            finding_people.find_coders(draft)
            finding_answers.find_answer(draft)
        finding_answers.ignore_other_questions(draft)
        finding_items.find_id(draft)
    finding_questions.name_the_rest(draft)


def _proposal(draft: Draft, header_rows: int | None, doubt: Doubt | None) -> Proposal:
    found = draft.assignment
    # The rest follows from the file, and so may differ between the files of a zip.
    # A question that the project does not have yet takes its column's name, unless it was given one.
    named = {split_role(role)[1] for role in draft.given.columns.values()}
    keys = {column: key for column, key in found.asks.items() if key in found.options.questions or key in named}
    roles = {it: for_question(found.roles.get(it, Role.METADATA), keys.get(it)) for it in draft.grid.columns}
    chosen = {column: roles[column] for column in draft.grid.columns if column in found.said}
    said = {key: value for key, value in draft.given.said().items() if key not in (*SHORTHANDS, "annotator_columns")}
    said |= (found.inherited or {}) | {"columns": chosen | {key: str(role) for key, role in draft.guessed.items()}}
    if found.text_is_id:
        said["id_column"] = found.one(Role.TEXT)
    return Proposal(
        Mapping.of(said | ({} if header_rows is None else {"header_rows": header_rows})),
        draft.grid.columns,
        [[row[column] for column in draft.grid.columns] for row in draft.grid.sample],
        {column: str(role) for column, role in roles.items() if role != RESERVED},
        guessed=set(draft.guessed),
        source=found.source,
        questions=draft.questions,
        doubt=found.doubt or doubt,
        remarks=draft.remarks,
        assignment=found,
    )


def _find_by_name(draft: Draft) -> None:
    found, grid = draft.assignment, draft.grid
    if found.having(Role.ANNOTATOR) and found.having(Role.OWN_ANSWER):
        raise FormatError("Give --annotator-column (a row per judgment) or --annotator-columns, not both.")
    has_several = draft.options.answer_key == ANSWERS
    if found.having(Role.INDICATOR) and found.having(Role.ANSWER, Role.OWN_ANSWER) and not has_several:
        raise FormatError("The answer is in one column, or in a column for each label, but not both. Check --column.")
    if isinstance(grid, ObjectGrid):
        nested = (each for each in found.free if all(row[each][:1] in "[{" for row in grid.sample))
        found.propose({column: RESERVED for column in nested if _is_native(column, grid)})
        found.propose({"calibration_round": RESERVED})
        if (final := grid.find("final")) and {row[final] for row in grid.sample} <= {"true", "false", ""}:
            found.propose({final: Role.METADATA})
        if not draft.options.has_mentions:  # a mention of the native file is an object, and was reserved above
            found.propose({"mention": Role.METADATA})
    found.propose_usual(Role.ANNOTATOR, "annotator")
    layer = draft.options.layer
    if layer and (columns := grid.matching(layer) or grid.matching(f"Answer.{layer}")):
        found.propose({columns[0]: Role.ANSWER})
    if not found.answers_of_export and not (found.export is OUR_OWN and found.having(Role.FINAL)):
        # In a table, a column named “spans” is metadata. Any other kind of answer has its key as a usual name.
        key = draft.options.answer_key
        own_key = [key] if isinstance(grid, ObjectGrid) or key not in (*BUILT_IN, ANSWERS) else []
        _find_by_key(draft)
        found.propose_usual(Role.ANSWER, "label", "labels", *own_key)
    if draft.names_rater or found.one(Role.ANSWER) not in found.said:
        found.propose_usual(Role.FINAL, "final", *(shape.final_column for shape in BUILT_IN.values()))
    _find_mention(draft)


def _find_by_key(draft: Draft) -> None:
    """In a file that is read for one question, which has a key of its own."""
    found, options = draft.assignment, draft.options
    if options.answer_key == ANSWERS or (options.question == options.answer_key and len(options.questions) == 1):
        return
    for column in found.free:
        if question := questions.named(column, options.questions.values()):
            # As metadata, the answers to the other questions would be shown to annotators.
            found.propose({column: Role.ANSWER if question.key == options.question else Role.IGNORED})


def _is_native(column: str, grid: Grid) -> bool:
    if folded(column) == "parts":  # other programs use the key too
        return any('"text":' in row[column] for row in grid.sample)
    return folded(column) in native.KEYS


def _find_mention(draft: Draft) -> None:
    found, grid = draft.assignment, draft.grid
    is_wanted, is_table = draft.options.has_mentions, not isinstance(grid, ObjectGrid)
    if is_wanted or is_table:
        found.propose({"mention_start": Role.MENTION_START, "mention_end": Role.MENTION_END})
    if is_wanted and is_table and (start := grid.find("start")) and grid.find("end"):
        # In a transcript or a calendar these two hold times, which are metadata.
        cells = [row[start] for row in grid.sample if row[start]]
        if 2 * sum(cell.removesuffix(".0").removesuffix(",0").isdecimal() for cell in cells) >= len(cells):
            found.propose({"start": Role.MENTION_START, "end": Role.MENTION_END})
    if is_wanted or found.having(Role.MENTION_START):
        found.propose_usual(Role.MENTION, "mention")


def _check(draft: Draft) -> None:
    found, options, place = draft.assignment, draft.options, draft.grid.place
    if found.having(Role.ANNOTATOR):
        found.propose_usual(Role.TIME, *_TIMES)
    if options.annotator and found.having(Role.ANNOTATOR, Role.OWN_ANSWER):
        raise FormatError("The file names its annotators, so it is not one person’s work. Leave out --annotator.")
    if bool(found.having(Role.MENTION_START)) != bool(found.having(Role.MENTION_END)):
        lacking = "mention_end" if found.having(Role.MENTION_START) else "mention_start"
        raise FormatError(f'{place}there is no column "{lacking}". A mention needs both offsets.')
    if not found.having(Role.TEXT) and found.export is OUR_OWN:
        draft.grid.require("text", "--text-column")
    if not draft.names_rater and (traits := found.having(Role.TRAIT)):
        raise FormatError(
            f"{shown(traits[0])} is a rater’s trait, but no column says who answered. Name it with --annotator-column."
        )
    answer, final = found.one(Role.ANSWER), found.one(Role.FINAL)
    if answer and final and not draft.names_rater and options.answer_key != ANSWERS:
        choices = [
            Choice(
                f"The final is in {shown(one)}",
                {"columns": {one: Role.ANSWER.value, other: Role.METADATA.value}}
                if {one, other} & found.said
                else {"label_column": one, "columns": {other: Role.METADATA.value}},
            )
            for one, other in ((final, answer), (answer, final))
        ]
        raise Doubt(f"{place}there is a label column and a final one.", choices)
    predictions.check(draft)
    _ask_whose_work(draft)


def _ask_whose_work(draft: Draft) -> None:
    found, options = draft.assignment, draft.options
    before = Mapping.of(options.remembered or {})
    was_one_persons = found.inherited is not None and (before.annotator or before.annotator_from == "name")
    if (
        was_one_persons
        and draft.has_answers
        and not (draft.names_rater or found.having(Role.OWN_ANSWER) or options.annotator_from)
    ):
        name = PurePosixPath(options.file_name).stem
        choices = [
            Choice(f"It is the work of {shown(each)}", {"annotator": each})
            for each in dict.fromkeys(filter(None, [name, before.annotator]))
        ]
        choices.append(Choice("Its answers are finals", {"annotator_from": "none"}))
        raise Doubt("The last file of this kind was one person’s work, and this one does not say whose it is.", choices)
