from apps.formats.format import Format, Match

FORMAT = Format("brat", "brat", "zip", "", lambda *_: Match.NO, lambda *_: iter(()))
