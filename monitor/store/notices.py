"""Notices for the operator, and whether each source and sink works."""

from telluria.monitor.store.database import Store


def add_notice(store: Store, time_us: int, subject: str, text: str) -> None:
    """Keep something that the operator should know of."""
    store.run("INSERT INTO notices VALUES (?, ?, ?)", time_us, subject, text.strip())


def record_link(store: Store, time_us: int, name: str, error: str | None) -> None:
    """Record that a source or sink works, or why it does not."""
    store.run(
        "INSERT INTO links VALUES (?1, iif(?3 IS NULL, ?2, NULL), iif(?3 IS NULL, NULL, ?2), ?3)"
        " ON CONFLICT DO UPDATE SET ok_us = coalesce(excluded.ok_us, ok_us), error = ?3,"
        " failing_us = iif(?3 IS NULL, NULL, coalesce(failing_us, ?2))",
        name, time_us, error,
    )  # fmt: skip
