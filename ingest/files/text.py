"""The one place where bytes become text. Bytes that do not decode are refused, never replaced."""

import codecs
import io
from collections.abc import Iterable, Iterator
from pathlib import Path

from telluria.models.errors import InputError


class EncodingError(InputError):
    """The bytes are not text in the encoding that was given."""


def decode_parts(parts: Iterable[bytes], name: str, encoding: str = "utf-8") -> Iterator[str]:
    """The text of a file that comes in parts, with every kind of line ending as a line feed."""
    line, newlines = 1, io.IncrementalNewlineDecoder(None, translate=True)
    try:
        "".encode(encoding)  # refuses codecs such as `hex`, which are not for text
        for text in map(newlines.decode, codecs.iterdecode(parts, encoding)):
            yield text.removeprefix("\ufeff") if line == 1 else text
            line += text.count("\n")
    except LookupError:
        raise InputError(f"{encoding!r} is not a text encoding; try big5, cp1252 or utf-16") from None
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise EncodingError(f"{name}, line {line}: the text is not in the encoding {encoding}") from None
    if last := newlines.decode("", True):
        yield last


def decode_text(data: bytes, name: str, encoding: str = "utf-8") -> str:
    """`data` as text, without a byte-order mark. `name` stands for it in an error."""
    return "".join(decode_parts([data], name, encoding))


def read_text(path: Path, encoding: str = "utf-8") -> str:
    """A whole file as text."""
    return decode_text(path.read_bytes(), str(path), encoding)
