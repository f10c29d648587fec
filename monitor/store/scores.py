"""The scoreboard of the gridded forecasts, and how far through the archive the scoring has come."""

import io
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from telluria.models.forecast.scoring import Scoreboard, verdict
from telluria.models.phrase import stored
from telluria.models.plain import plain
from telluria.monitor.store.database import Store
from telluria.monitor.store.trust import trust


@dataclass(eq=False)
class Scores:
    """The scoreboard as of `time_us`.

    `done` holds the number of the last forecast taken in by the "maps", the "tests" and the "shadows".
    """

    board: Scoreboard
    done: dict[str, int]
    time_us: int
    scale: str


def load_scores(store: Store) -> Scores | None:
    """The stored scores, or None before the first scoring."""
    for text, packed in store.rows("SELECT progress, arrays FROM scoreboard"):
        progress = json.loads(text)
        magnitude, horizon_days = progress.pop("board")
        board = Scoreboard.from_arrays(magnitude, horizon_days, np.load(io.BytesIO(packed)))
        time_us, scale = progress.pop("time_us"), progress.pop("scale")
        return Scores(board, progress, time_us, scale)
    return None


def save_scores(store: Store, scores: Scores) -> None:
    """Replace the stored scores."""
    board, packed = scores.board, io.BytesIO()
    np.savez(packed, **board.arrays())  # type: ignore[arg-type]
    about = {"board": [board.magnitude, board.horizon_days], "time_us": scores.time_us, "scale": scores.scale}
    text = json.dumps(scores.done | about)
    store.run("INSERT OR REPLACE INTO scoreboard VALUES (1, ?, ?)", text, packed.getvalue())
    store.changed("skill", "", scores.time_us, scores.time_us + 1)


def skill(store: Store) -> dict[str, Any] | None:
    """The latest scores, with the `sentence` that says whether the stations help. None before any."""
    if (scores := load_scores(store)) is None or not len(scores.board.windows):
        return None
    summary, records = scores.board.summary(), trust(store, scores.time_us)
    sentence = verdict(summary, len(records), [code for code, record in records.items() if record.trusted])
    about = {"sentence": str(sentence), "sentence_phrase": stored(sentence)}
    return plain(about | {"time_us": scores.time_us, "scale": scores.scale} | summary)
