from typing import IO, Any

from rest_framework.exceptions import APIException, ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser

from apps.formats import values

MAX_BODY = 20_000_000


class TooLarge(APIException):
    status_code = 413
    default_code = "too_large"
    default_detail = f"A JSON body can have up to {MAX_BODY:,} bytes. Send several, or upload a file."


class JSONParser(BaseParser):
    """As strict as the import of a file: it refuses a NUL or deep nesting, for example."""

    media_type = "application/json"

    def parse(self, stream: IO[bytes], media_type: Any = None, parser_context: Any = None) -> Any:
        if len(body := stream.read(MAX_BODY + 1)) > MAX_BODY:
            raise TooLarge
        try:
            return values.parse_json(body.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise ParseError(f"The body is not UTF-8, at byte {error.start + 1}.") from None
        except values.RowError as error:
            raise ParseError(f"The body cannot be read: {error}.") from None


class AlwaysJSON(DefaultContentNegotiation):
    """Ignores `Accept` and `?format=`: errors are JSON for every client, and the export has its own `format`."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type
