import errno
import io

import pytest

from apps.jobs import uploads


class FillsTheDisk(io.BytesIO):
    def read(self, size=-1):
        if self.tell():
            raise OSError(errno.ENOSPC, "No space left on device")
        return super().read(size)


def test_an_upload_that_cannot_be_finished_leaves_no_part_behind(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    with pytest.raises(OSError, match="No space"):
        uploads.keep(FillsTheDisk(b"x" * 200_000))
    assert list((tmp_path / "uploads").iterdir()) == []
