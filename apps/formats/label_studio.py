from apps.formats.format import Format, Match

FORMAT = Format("label-studio", "Label Studio", "json", "", lambda *_: Match.NO, lambda *_: iter(()))
