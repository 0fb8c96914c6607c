from collections import Counter

import pytest

from apps.formats import registry
from apps.formats.records import FormatError, Layout, ReadOptions


class Files:
    """Reads and writes through the registry. The file's name never hints at its format."""

    def __init__(self, folder):
        self.path = folder / "upload"
        self.notes = Counter()

    def save(self, content):
        self.path.write_bytes(content.encode() if isinstance(content, str) else content)
        return self.path

    def detect(self, content, **options):
        return registry.detect(self.save(content), ReadOptions(**options))

    def read(self, content, format=None, **options):
        self.notes = Counter()
        return list(registry.read(self.save(content), format=format, options=ReadOptions(**options), notes=self.notes))

    def texts(self, content, **options):
        return [row.text for row in self.read(content, **options)]

    def refusal(self, content, **options):
        with pytest.raises(FormatError) as caught:
            self.read(content, **options)
        return str(caught.value)

    def write(self, records, format, **layout):
        self.notes = Counter()
        return b"".join(registry.write(records, format=format, layout=Layout(**layout), notes=self.notes))


# One for the module, since hypothesis runs many examples inside one test.
@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return Files(tmp_path_factory.mktemp("formats"))
