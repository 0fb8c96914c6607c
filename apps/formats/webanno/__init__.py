"""WebAnno TSV 3, which INCEpTION exports: a single file, or a project's zip."""

from apps.formats.format import Format
from apps.formats.webanno import reader

FORMAT = Format(
    "webanno",
    "WebAnno TSV",
    "tsv",
    "text/tab-separated-values; charset=utf-8",
    reader.match,
    reader.read,
    answer_keys=("spans",),
    match_archive=reader.match_archive,
    read_archive=reader.read_archive,
)
