"""Applies a mapping to JSON objects, whose values have types and may hold parts of the native file."""

from collections import Counter
from collections.abc import Callable

from apps.core.parts import Parts
from apps.formats import item_parts, native, objects, values
from apps.formats.mapping.assigning import Assignment
from apps.formats.mapping.choices import RESERVED, Role
from apps.formats.mapping.rows import Row, RowReader
from apps.formats.mapping.voiding import VoidRows
from apps.formats.records import Answer, Record
from apps.formats.shapes import shapes_for
from apps.formats.values import RowError, shown


def is_native(found: Assignment) -> bool:
    """Whether the mapping adds nothing to how the native file is read."""
    usual = {
        Role.TEXT: {"text"},
        Role.ID: {"id"},
        Role.ANNOTATOR: {"annotator"},
        Role.ANSWER: shapes_for(found.options),
    }
    said = found.options.said().keys() - {"annotator_from", "keep_labels"}
    if said or VoidRows(found, Counter()).may_apply or _has_labels_as_text(found):
        return False
    return all(
        role == RESERVED or objects.folded_key(key) in usual.get(Role(role), ()) for key, role in found.roles.items()
    )


def _has_labels_as_text(found: Assignment) -> bool:
    """As in "labels": "delay, price", where the native file has a list."""
    column = found.one(Role.ANSWER) or ""
    is_wanted = objects.folded_key(column) == found.options.answer_key == "labels"
    return is_wanted and not any(row[column].startswith("[") for row in found.grid.sample)


class ObjectReader(RowReader):
    """`read_native` checks an object that is shaped as a line of the native file."""

    def __init__(self, found: Assignment, notes: Counter[str], read_native: Callable[[Row, int], Record]) -> None:
        super().__init__(found, notes)
        self._read_native = read_native
        self._mapped = {column for column, role in found.roles.items() if role != RESERVED}
        self._parts = next((each for each in found.having(RESERVED) if objects.folded_key(each) == "parts"), None)
        self._said_metadata = found.having(Role.METADATA, Role.GROUP)
        self._native_keys = {*native.KEYS, *self.shapes} - {"text", "id"}
        self._needs_text = False  # the native file may hold items without one
        self._is_annotator_said = self.annotator in found.said

    def _is_native(self, key: str) -> bool:
        return key not in self._mapped and objects.folded_key(key) in self._native_keys

    def _meta(self, row: Row) -> Row:
        return {
            key: value
            for key, value in row.items()
            if key in self._said_metadata or not (key in self._mapped or self._is_native(key))
        }

    def _content(self, row: Row) -> tuple[str, Parts]:
        if self._parts and row.get(self._parts) is not None and not any(row.get(each) for each in self.texts):
            return item_parts.read(row[self._parts], None)
        if len(self.texts) != 1:
            return super()._content(row)
        if row.get(self.texts[0]) is None and self._has_work and row.get(self.id or "") is not None:
            return "", None
        return values.string(row[objects.text_key(row, self.texts[0])], "the text"), None

    def add_nameless(self, item: Row, answer: Answer) -> None:
        if self._is_annotator_said:
            raise RowError(f"the line has an answer, but no annotator under {shown(self.annotator)}")
        item["annotations"].append(answer)  # the native file's way to give a final

    def checked(self, item: Row, row: Row, line: int) -> Record:
        if not (parts := {objects.folded_key(key): row[key] for key in row if self._is_native(key)}):
            return super().checked(item, row, line)
        item["meta"] = objects.with_meta(parts.pop("meta", None), item["meta"])
        item["annotations"] = values.array(parts.pop("annotations", None), "annotations") + item.get("annotations", [])
        if self.options.tagger:
            self._name_the_tagger(parts)
        if "predictions" in item:
            item["predictions"] = values.array(parts.get("predictions"), "predictions") + item["predictions"]
        return self._read_native(parts | {key: value for key, value in item.items() if value is not None}, line)

    def _name_the_tagger(self, parts: Row) -> None:
        """In the predictions that name none."""
        listed = parts.get("predictions")
        for each in objects.only_objects([parts.get("prediction"), *(listed if isinstance(listed, list) else ())]):
            each["tagger"] = each.get("tagger") or self.options.tagger
