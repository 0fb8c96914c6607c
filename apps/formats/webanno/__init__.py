"""WebAnno TSV 3, which INCEpTION exports: a single file, or a project's zip."""

from apps.formats.format import Format
from apps.formats.webanno import project, reader

FORMAT = Format(
    "webanno",
    "WebAnno TSV",
    "tsv",
    "text/tab-separated-values; charset=utf-8",
    reader.match,
    reader.read,
    answer_keys=("spans",),
    match_archive=project.match_archive,
    read_archive=project.read_archive,
)
