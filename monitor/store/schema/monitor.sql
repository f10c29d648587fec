-- Times are microseconds since 1970, UTC. Arrays are little-endian.

-- Small JSON values: the clock, cursors, the latest health report.
CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL);

-- The latest run of each job for each of its keys.
CREATE TABLE job_runs (
    job TEXT, key TEXT, done_us INTEGER, failed_us INTEGER, failures INTEGER NOT NULL DEFAULT 0, error TEXT,
    PRIMARY KEY (job, key)
) WITHOUT ROWID;

-- Whether each source and sink works.
CREATE TABLE links (name TEXT PRIMARY KEY, ok_us INTEGER, failing_us INTEGER, error TEXT);

-- Things that the operator should know of. `phrase` is the form of the text that can be translated, as JSON.
CREATE TABLE notices (time_us INTEGER NOT NULL, subject TEXT NOT NULL, text TEXT NOT NULL, phrase TEXT);
CREATE INDEX notices_time ON notices (time_us);

-- Spans of series that changed and are not yet published.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, key TEXT NOT NULL,
    start_us INTEGER NOT NULL, end_us INTEGER NOT NULL
);
