from apps.formats.format import Format, Match

FORMAT = Format("xlsx", "Excel workbook", "xlsx", "", lambda *_: Match.NO, lambda *_: iter(()))
