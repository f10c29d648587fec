"""Files in the formats that ObsPy reads and we do not: SAC, NDK, Nordic, ISF, SeisComP XML and the rest."""

import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from telluria.ingest.files.sources import InputFile, too_large
from telluria.models.errors import InputError

Kind = Literal["event", "waveform"]

# Merely testing for a pickle runs the code in it. The others have readers of our own, with better messages.
_NEVER = {"PICKLE", "MSEED", "QUAKEML", "CSV", "EVENTTXT", "ZMAP"}
_WITH_OTHER_FILES = {"CSS", "NNSA_KB_CORE", "Q"}  # these are read only when the user names them


@contextmanager
def _on_disk(source: InputFile) -> Iterator[str]:
    if source.path:
        yield str(source.path)
    else:
        with tempfile.NamedTemporaryFile() as file:
            file.writelines(source.parts())
            file.flush()
            yield file.name


def _plugin(kind: Kind, name: str, function: str) -> Any:
    from obspy.core.util.misc import buffered_load_entry_point

    return buffered_load_entry_point("obspy", f"obspy.plugin.{kind}.{name}", function)


def _is_format(kind: Kind, name: str, path: str) -> bool:
    try:
        return bool(_plugin(kind, name, "isFormat")(path))
    except Exception:  # some of ObsPy's tests raise on a file of another kind
        return False


def read_with_obspy(source: InputFile, kind: Kind, limit: int) -> tuple[Any, list[str]] | None:
    """The file as an ObsPy Catalog or Stream, with notes; None if ObsPy knows no such format.

    ObsPy holds a whole file in memory, so one of more than `limit` bytes is refused.
    """
    from obspy.core.util.base import ENTRY_POINTS

    barred = _NEVER if source.named and source.path else _NEVER | _WITH_OTHER_FILES
    with _on_disk(source) as path, warnings.catch_warnings(record=True, action="always") as caught:
        names = (name for name in ENTRY_POINTS[kind] if name not in barred)
        if (name := next((name for name in names if _is_format(kind, name, path)), None)) is None:
            return None
        if os.path.getsize(path) > limit:  # noqa: PTH202
            raise too_large(source.name, limit)
        caught.clear()
        try:
            content = _plugin(kind, name, "readFormat")(path)
        except Exception as error:  # ObsPy raises many kinds
            raise InputError(f"{source.name} is damaged {name}: {_first_line(error)}") from None
    said = [_first_line(one.message) for one in caught if issubclass(one.category, UserWarning)]
    more = f" (and {len(said) - 1:,} more remarks)" if len(said) > 1 else ""
    return content, [f"{source.name}: reading {name}, ObsPy says: {text}{more}" for text in said[:1]]


def _first_line(error: Exception | str) -> str:
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__
