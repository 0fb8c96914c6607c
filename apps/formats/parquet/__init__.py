"""Parquet, as Hugging Face's datasets come. `Source` presents its rows as JSON Lines, for the JSON readers to take."""

DAMAGED, ENCRYPTED, TOO_LARGE, UNPACKS_TOO_FAR, REPEATED_NAME = 3, 4, 5, 6, 7  # exit codes of `convert`
FAULT = '{"doubleread:fault": '  # begins the line of a row that cannot be converted
JSON_TEXT = {b"doubleread": b"json"}  # marks a string field of our export that holds JSON
