"""Files in the formats that ObsPy reads and we do not: SAC, NDK, Nordic, ISF and the rest."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from telluria.ingest.files.input_file import MAX_WHOLE_BYTES, InputFile
from telluria.models.errors import InputError

Kind = Literal["event", "waveform"]

MAX_BYTES = {"event": 1 << 26, "waveform": MAX_WHOLE_BYTES}
MAX_BULLETIN_LINES = 400_000  # ObsPy takes kilobytes for each
# Merely testing for a pickle runs the code in it. The others have readers of our own, with better messages.
_NEVER = {"PICKLE", "MSEED", "QUAKEML", "SCML", "SC3ML", "CSV", "EVENTTXT", "ZMAP"}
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


def _format_of(source: InputFile, kind: Kind, path: str) -> str | None:
    from obspy.core.util.base import ENTRY_POINTS

    barred = _NEVER if source.named and source.path else _NEVER | _WITH_OTHER_FILES
    return next((n for n in ENTRY_POINTS[kind] if n not in barred and _is_format(kind, n, path)), None)


def _is_large(path: str, kind: Kind) -> bool:
    if Path(path).stat().st_size > MAX_BYTES[kind]:
        return True
    return kind == "event" and Path(path).read_bytes().count(b"\n") > MAX_BULLETIN_LINES


def read_with_obspy(source: InputFile, kind: Kind) -> tuple[Any, list[str]] | None:
    """The file as an ObsPy Catalog or Stream, with notes; None if ObsPy knows no such format.

    ObsPy holds a whole file in memory, even to test its format, so only the head of a large one is tested.
    """
    with _on_disk(source) as path, warnings.catch_warnings(record=True, action="always") as caught:
        if _is_large(path, kind):
            with _on_disk(InputFile.of(source.head, source.name)) as head:
                if name := _format_of(source, kind, head):
                    raise InputError(
                        f"{source.name} is {name}, and too large for ObsPy; split it into several"
                    )
            return None
        if (name := _format_of(source, kind, path)) is None:
            return None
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
