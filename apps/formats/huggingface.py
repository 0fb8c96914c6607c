from apps.formats.format import Format, Match

FORMAT = Format("huggingface", "Hugging Face", "jsonl", "", lambda *_: Match.NO, lambda *_: iter(()))
