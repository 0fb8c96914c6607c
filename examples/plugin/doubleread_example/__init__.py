from doubleread.plugins import Format, Tagger


def read(file):
    for words in filter(None, map(str.split, file.lines())):
        labels = [word[9:] for word in words if word.startswith("__label__")]
        yield {"text": " ".join(words[len(labels) :]), "final": {"labels": labels}}


def write(items):
    for item in items:
        labels = ["__label__" + name.replace(" ", "_") for name in item["final"]["labels"]]
        yield " ".join(labels + item["text"].split()) + "\n"


FORMAT = Format(
    title="fastText",
    extension="txt",
    kinds=["labels"],
    read=read,
    write=write,
    recognises=lambda start: start.startswith(b"__label__"),
)
TAGGER = Tagger(about="A baseline.", module="doubleread_example.model", kinds=["label", "labels"], fewest_finals=1)
