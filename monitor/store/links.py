"""Whether each source and sink works."""

from typing import NamedTuple

from telluria.monitor.store.database import Store


class LinkStatus(NamedTuple):
    """A connection to the outside. While it works, `failing_us` and `error` are None."""

    name: str
    ok_us: int | None  # when it last said that it works
    failing_us: int | None  # since when it has failed
    error: str | None


def all_links(store: Store) -> list[LinkStatus]:
    """Every link that has ever reported, by name."""
    return [LinkStatus(*row) for row in store.rows("SELECT * FROM links ORDER BY name")]


def record_link(store: Store, now_us: int, name: str, error: str | None) -> None:
    """Record that a link works, or why it does not. `error` must hold no secret."""
    store.run(
        "INSERT INTO links VALUES (?1, iif(?3 IS NULL, ?2, NULL), iif(?3 IS NULL, NULL, ?2), ?3)"
        " ON CONFLICT DO UPDATE SET ok_us = coalesce(excluded.ok_us, ok_us), error = ?3,"
        " failing_us = iif(?3 IS NULL, NULL, coalesce(failing_us, ?2))",
        name, now_us, error,
    )  # fmt: skip


def forget_link(store: Store, name: str) -> None:
    """Remove a link that has left the config."""
    store.run("DELETE FROM links WHERE name = ?", name)
