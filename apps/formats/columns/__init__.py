"""An item as a row of a table, in CSV or in a workbook: the export's column names, and its escape for formulas."""

import re

STATUS = ("final_source", "set_apart", "adjudication")
PREDICTION = ("prediction", "prediction_tagger", "prediction_score", "prediction_version")
PREDICTION_DETAILS = ("prediction_probabilities", "prediction_rationale")  # only where some prediction has them
ANNOTATOR, META = "annotator:", "meta:"

# A formula that already starts with apostrophes gets one more, so that removing one always restores the cell.
FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@])")
NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def escape(cell: str) -> str:
    return "'" + cell if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and escape(cell[1:]) == cell else cell
