"""The files behind paths: folders are walked, and compression and archives are opened."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeVar

from telluria.ingest.files.input_file import HEAD_BYTES, InputFile, UnrecognisedError
from telluria.ingest.files.workbooks import XLS_SIGNATURE, sheets_as_csv
from telluria.models.errors import InputError

MAX_NESTING = 4
MAX_EXPANSION = 500  # times a file's size on disk
_ALWAYS_ALLOWED_BYTES = 1 << 27
_DECOMPRESSORS: dict[tuple[bytes, ...], Callable[[Any], Any]] = {
    (b"\x1f\x8b\x08",): gzip.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\x00",): lzma.open,
}
_UNPACKING_ERRORS = (
    EOFError,
    zlib.error,
    gzip.BadGzipFile,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
)

Content = TypeVar("Content")


def library_of(item: object) -> str:
    """`pandas` or `obspy` if the item is one of that library's objects. This imports neither."""
    packages = (kind.__module__.partition(".")[0] for kind in type(item).__mro__)
    return next((package for package in packages if package in ("pandas", "obspy")), "")


@dataclass
class _UnpackLimit:
    """How much more one file may unpack to."""

    bytes_left: int


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except (*_UNPACKING_ERRORS, NotImplementedError, UnicodeDecodeError, OSError) as error:
        if isinstance(error, OSError) and error.filename:
            raise
        raise InputError(f"{name} is damaged or cut short, and cannot be unpacked ({error})") from None


class _LimitedStream(io.RawIOBase):
    """A stream whose head has been looked at, and which stops when its limit is spent."""

    def __init__(self, name: str, stream: IO[bytes], limit: _UnpackLimit) -> None:
        self._name, self._stream, self._limit = name, stream, limit
        self.head = self._unread = self._take(HEAD_BYTES)

    def _take(self, size: int) -> bytes:
        with _unpacking(self._name):
            data = self._stream.read(size)
        self._limit.bytes_left -= len(data)
        if self._limit.bytes_left < 0:
            raise InputError(f"{self._name} unpacks to over {MAX_EXPANSION} times its size; unpack it first")
        return data

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._unread[: len(buffer)] or self._take(len(buffer))
        self._unread = self._unread[len(data) :]
        buffer[: len(data)] = data
        return len(data)


def _hidden(name: str) -> bool:
    return any(
        part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in PurePosixPath(name).parts
    )


def _sheets(source: InputFile, data: bytes) -> Iterator[InputFile]:
    """A workbook's sheets. Several are like the files of a folder."""
    sheets = sheets_as_csv(source.name, data)
    for title, table in sheets.items():
        name, named = (source.name, source.named) if len(sheets) == 1 else (f"{source.name}/{title}", False)
        yield replace(InputFile.of(table, name), named=named, encoding="utf-8")


def _zip_members(name: str, archive: zipfile.ZipFile) -> Iterator[tuple[str, IO[bytes]]]:
    for entry in archive.infolist():
        if entry.flag_bits & 1:
            raise InputError(f"{name} has a password; unpack it first")
        if not entry.filename.endswith("/"):
            with archive.open(entry) as stream:
                yield entry.filename, stream


def _opened(source: InputFile, limit: _UnpackLimit, depth: int = 0) -> Iterator[InputFile]:
    """The file itself, or else whatever is packed in it."""

    def inner(name: str, stream: IO[bytes], named: bool) -> Iterator[InputFile]:
        if depth == MAX_NESTING:
            raise InputError(f"{name} is packed more than {MAX_NESTING} times over")
        peeked = _LimitedStream(name, stream, limit)
        return _opened(InputFile(name, peeked.head, io.BufferedReader(peeked), None, named), limit, depth + 1)

    def members(found: Iterable[tuple[str, Any]]) -> Iterator[InputFile]:
        for name, stream in found:
            if not _hidden(name):
                yield from inner(f"{source.name}/{name}", stream, False)

    if decompress := next((f for magic, f in _DECOMPRESSORS.items() if source.head.startswith(magic)), None):
        with decompress(source.stream) as stream:
            yield from inner(source.name, stream, source.named)
    elif source.head.startswith(b"PK\x03\x04"):
        data = b"" if source.path else source.whole()
        with _unpacking(source.name), zipfile.ZipFile(source.path or io.BytesIO(data)) as archive:
            if "xl/workbook.xml" in archive.namelist():
                yield from _sheets(source, data or source.whole())
            elif not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):  # no other office file
                yield from members(_zip_members(source.name, archive))
            elif source.named:
                raise InputError(f"{source.name} is no Excel workbook; save its table as .xlsx or CSV")
    elif source.head[257:263] in (b"ustar\0", b"ustar "):
        with (
            _unpacking(source.name),
            tarfile.open(fileobj=source.stream, mode="r|", bufsize=HEAD_BYTES) as tar,
        ):
            yield from members((member.name, tar.extractfile(member)) for member in tar if member.isfile())
    elif source.head.startswith(XLS_SIGNATURE) and (source.named or source.name.lower().endswith(".xls")):
        yield from _sheets(source, source.whole())
    else:
        yield source


def _files_under(folder: Path) -> Iterator[Path]:
    seen = set()

    def fail(error: OSError) -> None:
        raise error

    for root, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        real = os.path.realpath(root)
        folders[:] = [] if real in seen else sorted(name for name in folders if not _hidden(name))
        if real not in seen:
            yield from (
                path for name in sorted(names) if not _hidden(name) and (path := Path(root, name)).is_file()
            )
        seen.add(real)


def open_sources(
    paths: Iterable[Any], progress: Callable[[float], None] | None = None
) -> Iterator[InputFile]:
    """Every file at or under `paths`. `progress` gets the share of them that is done."""
    files: list[tuple[Path, bool]] = []
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        files += [(found, False) for found in _files_under(path)] if path.is_dir() else [(path, True)]
    for done, (path, named) in enumerate(files, 1):
        with path.open("rb") as stream:
            if stream.seekable():
                source = InputFile(str(path), stream.read(HEAD_BYTES), stream, path, named)
                size = stream.seek(0, os.SEEK_END)
                stream.seek(0)
            else:
                size = _ALWAYS_ALLOWED_BYTES  # a pipe
                peeked = _LimitedStream(str(path), stream, _UnpackLimit(1 << 62))
                source = InputFile(str(path), peeked.head, io.BufferedReader(peeked))
            yield from _opened(source, _UnpackLimit(max(size * MAX_EXPANSION, _ALWAYS_ALLOWED_BYTES)))
        if progress:
            progress(done / len(files))


@dataclass
class FilesOfKind:
    """Reads the sources of one kind. Others are passed over, unless the user named them."""

    kind: str
    others: dict[str, str] = field(default_factory=dict)  # each with the cause

    def read(self, sources: Iterable[InputFile], read: Callable[[InputFile], Content]) -> Iterator[Content]:
        """What `read` makes of each file of this kind."""
        for source in sources:
            try:
                yield read(source)
            except UnrecognisedError as error:
                if source.named:
                    raise
                self.others[source.name] = str(error)

    def found_none(self, paths: list[Any]) -> InputError:
        """The error for a reading that gave nothing."""
        cause = "".join(f": {text}" for text in list(self.others.values())[:1])
        return InputError(
            f"there are no {self.kind} in {', '.join(map(str, paths[:3])) or 'the input'}{cause}"
        )

    def notes(self) -> list[str]:
        """What was passed over."""
        return [f"passed over, as not {self.kind}: {listed_names(list(self.others))}"] if self.others else []


def listed_names(names: Sequence[str]) -> str:
    """The first three names, and how many more there are."""
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
