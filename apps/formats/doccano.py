from apps.formats.format import Format, Match

FORMAT = Format("doccano", "doccano", "jsonl", "", lambda *_: Match.NO, lambda *_: iter(()))
