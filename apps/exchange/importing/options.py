from dataclasses import dataclass, field
from typing import Any

from apps.formats.records import ReadOptions
from apps.taggers.catalogue import STOCK_NER

MENTION_SOURCES = ("auto", "file", "roster", "ner")


@dataclass(frozen=True)
class ImportOptions:
    format: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    label_column: str | None = None
    annotator_column: str | None = None
    annotator_columns: list[str] = field(default_factory=list)
    logins: list[str] = field(default_factory=list)  # names in the file that are the logins of that name
    namesakes: list[str] = field(default_factory=list)  # and those that are other people
    file_name: str = ""
    sheet: str | None = None
    date_order: str | None = None
    tag_names: list[str] = field(default_factory=list)
    layer: str | None = None
    empty_is_answer: bool = False
    skip_bad: bool = False
    ignore_answers: bool = False
    mentions: str = "auto"
    person_column: str | None = None  # only the roster's person named in this column counts as mentioned
    ner_base: str = STOCK_NER
    single_mention: bool = False
    max_words: int | None = None
    sample: int | None = None
    seed: int = 0

    @classmethod
    def of_job(cls, arguments: dict[str, Any]) -> "ImportOptions":
        return cls(**{name: value for name, value in arguments.items() if name != "upload"})

    def for_reading(self, answer_key: str, *, most_rows: int | None = None) -> ReadOptions:
        return ReadOptions(
            answer_key=answer_key,
            text_column=self.text_column,
            id_column=self.id_column,
            label_column=self.label_column,
            annotator_column=self.annotator_column,
            annotator_columns=tuple(self.annotator_columns),
            encoding=self.encoding,
            sheet=self.sheet,
            date_order=self.date_order,
            tag_names=tuple(self.tag_names),
            layer=self.layer,
            empty_is_answer=self.empty_is_answer,
            most_rows=most_rows,
        )
