"""One file's content as the readers get it, wherever it lay and however it was packed."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from telluria.ingest.files.text import EncodingError, decode_parts
from telluria.models.errors import InputError

HEAD_BYTES = 1 << 16
MAX_WHOLE_BYTES = 1 << 28  # of a file that is held in memory; waveform tables and XML are read in parts
_PART_BYTES = 1 << 18
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")


class UnrecognisedError(InputError):
    """A file of another kind. It is an error when named, and passed over when found in a folder."""


@dataclass(frozen=True)
class InputFile:
    """One file's content, to be read before the next source is asked for."""

    name: str  # its path, which goes on into an archive
    head: bytes  # its first bytes, which `stream` gives again
    stream: IO[bytes]
    path: Path | None = None  # set if the bytes lie on disk as they are
    named: bool = True  # by the user, rather than found in a folder or an archive
    encoding: str | None = None  # where the format settles it, whatever the options say

    @classmethod
    def of(cls, data: bytes, name: str) -> "InputFile":
        """A file that is held in memory."""
        return cls(name, data[:HEAD_BYTES], io.BytesIO(data))

    def parts(self, limit: int | None = None) -> Iterator[bytes]:
        """The content in parts. A file of more than `limit` bytes is refused."""
        size = 0
        while part := self.stream.read(_PART_BYTES):
            size += len(part)
            if limit and size > limit:
                raise too_large(self.name, limit)
            yield part

    def whole(self) -> bytes:
        """All of the content, up to the limit for a file that is held in memory."""
        return b"".join(self.parts(MAX_WHOLE_BYTES))

    def twice(self) -> tuple["InputFile", "InputFile"]:
        """The file for a reader of ours and for ObsPy, which opens it by its path if it has one."""
        if self.path:
            return self, self
        data = self.whole()
        return replace(self, stream=io.BytesIO(data)), replace(self, stream=io.BytesIO(data))

    def is_text(self, encoding: str) -> bool:
        """Text has next to no control characters, unless its encoding has two bytes or four for each."""
        wide = re.match(r"(?i)u.*(16|32)", self.encoding or encoding)
        return bool(wide) or len(_CONTROL.findall(self.head, 0, 1000)) <= len(self.head[:1000]) / 20

    def not_text(self) -> UnrecognisedError:
        """The error for a binary file that no reader knows."""
        if self.head.startswith((b"\xff\xfe", b"\xfe\xff")):
            return UnrecognisedError(f"{self.name} is not in UTF-8; give --encoding utf-16")
        return UnrecognisedError(f"{self.name} is not text, and is in no known format for this use")

    def text(self, encoding: str, limit: int | None = None) -> Iterator[str]:
        """The content as parts of text. A binary file is of another kind."""
        if self.path and limit and self.path.stat().st_size > limit:
            raise too_large(self.name, limit)
        if not self.is_text(encoding):
            raise self.not_text()
        try:
            yield from decode_parts(self.parts(limit), self.name, self.encoding or encoding)
        except EncodingError as error:
            if len(_CONTROL.findall(self.head)) > len(self.head) / 100 and encoding == "utf-8":
                raise self.not_text() from None
            raise InputError(f"{error}; give its --encoding, such as cp1252 or big5") from None


def too_large(name: str, limit: int) -> InputError:
    """The error for a file of more than `limit` bytes."""
    return InputError(f"{name} is over the limit of {limit >> 20} MB; split it into several files")
