from apps.formats.format import Format, Match

FORMAT = Format("prodigy", "Prodigy", "jsonl", "", lambda *_: Match.NO, lambda *_: iter(()))
