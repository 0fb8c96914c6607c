from apps.formats.format import Format, Match

FORMAT = Format("webanno", "WebAnno TSV", "tsv", "", lambda *_: Match.NO, lambda *_: iter(()))
