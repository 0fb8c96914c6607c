"""The storage backend for S3-compatible stores."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage

from apps.core.errors import Refused

_ATTEMPTS = 4
_BYTES_IN_MEMORY = 8 << 20


class StorageError(Refused, OSError):
    """A refusal, so that pages and jobs show it plainly, and an OSError, as a failing disk would raise."""


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except (ClientError, Boto3Error, BotoCoreError) as error:
        answer = error if isinstance(error, ClientError) else error.__context__
        if isinstance(answer, ClientError):
            raise StorageError(
                f"The file storage refused ({answer.response.get('Error', {}).get('Code')}). An administrator should "
                "check that the bucket in DOUBLEREAD_STORAGE_URL exists, and that the keys may list, read, write and "
                "delete in it."
            ) from error
        raise StorageError(
            f"The file storage could not be reached ({type(error).__name__}). Try again, and if it lasts, an "
            "administrator should check the store and AWS_ENDPOINT_URL."
        ) from error


class PrivateStorage(S3Storage):
    def __init__(self, **options: Any) -> None:
        config = Config(
            # A store of one's own seldom has a host name for each bucket, or knows Amazon's newer checksums.
            s3={"addressing_style": "path" if options.get("endpoint_url") else "auto"},
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
            connect_timeout=5,
            retries={"mode": "standard", "total_max_attempts": _ATTEMPTS},
            # With "auto", which a machine's AWS settings may ask for, botocore would call the metadata address.
            defaults_mode="legacy",
        )
        super().__init__(client_config=config, session_profile=None, max_memory_size=_BYTES_IN_MEMORY, **options)

    def url(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ValueError("Stored files have no URL. They are served only by views that check a role.")

    @_translate_errors()
    def _open(self, name: str, mode: str = "rb") -> Any:
        # `open` downloads it here, where errors are translated, and not at the first read.
        return super()._open(name, mode).open()

    _save = _translate_errors()(S3Storage._save)
    delete = _translate_errors()(S3Storage.delete)
    exists = _translate_errors()(S3Storage.exists)
    listdir = _translate_errors()(S3Storage.listdir)
    size = _translate_errors()(S3Storage.size)
