"""What each export format holds and loses, in the order in which the page offers them."""

NOTES = {
    "jsonl": ("Doubleread’s own file, which holds everything.", "Importing it again loses nothing."),
    "csv": ("A row per item, with a column per annotator.", "Loses comments, notes and times."),
    "xlsx": ("The same table as CSV, with ids kept as text.", "Loses comments, notes and times."),
    "label-studio": ("Tasks with each person’s answers and the predictions.", "Loses comments and rulings."),
    "doccano": (
        "Texts and metadata, with one answer each.",
        "Each person’s answer and the prediction are kept only as metadata.",
    ),
    "prodigy": ("A line per answer, with its annotator.", "Loses predictions, comments and rulings."),
    "brat": ("A zip of .txt and .ann files, overlapping spans included.", "Loses metadata, predictions and comments."),
    "conll": (
        "Finals, as a token and its tag per line.",
        "Loses items with no final, the shorter of overlapping spans, and spaces at a span’s edges.",
    ),
    "huggingface": ("Finals, ready for the datasets library.", "Loses items with no final, and each person’s answers."),
}
