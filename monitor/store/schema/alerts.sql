CREATE TABLE alerts (
    id TEXT PRIMARY KEY,
    topic TEXT NOT NULL,                -- the job that follows it: advisory, notice, probability or health
    closed TEXT NOT NULL,               -- empty while it is open
    document TEXT NOT NULL,             -- alerts.lifecycle.Alert
    latest TEXT NOT NULL,               -- its last message
    approval TEXT NOT NULL,             -- empty if none is needed; awaited, approved or rejected
    acknowledged_by TEXT,
    asked_us INTEGER,                   -- since when an approval or acknowledgement has been awaited
    escalated INTEGER NOT NULL DEFAULT 0,
    settled INTEGER NOT NULL DEFAULT 0, -- closed, with nothing left to put in the outbox
    released_us INTEGER,                -- since when anyone may see it; null while only analysts may
    released_from INTEGER               -- the serial of the first message that anyone may see
);
CREATE INDEX alerts_open ON alerts (topic) WHERE closed = '';
CREATE INDEX alerts_unsettled ON alerts (id) WHERE NOT settled;

CREATE TABLE alert_messages (
    serial INTEGER PRIMARY KEY,
    identifier TEXT NOT NULL UNIQUE,
    alert TEXT NOT NULL,
    topic TEXT NOT NULL,
    sent_us INTEGER NOT NULL,
    document TEXT NOT NULL,             -- alerts.messages.Message
    cap BLOB NOT NULL
);
CREATE INDEX alert_messages_by_alert ON alert_messages (alert);
CREATE TRIGGER alert_messages_not_changed BEFORE UPDATE ON alert_messages BEGIN SELECT raise(ABORT, 'an issued alert is never changed'); END;
CREATE TRIGGER alert_messages_not_removed BEFORE DELETE ON alert_messages BEGIN SELECT raise(ABORT, 'an issued alert is never removed'); END;

CREATE TABLE bulletins (
    identifier TEXT PRIMARY KEY,
    issued_us INTEGER NOT NULL,
    document TEXT NOT NULL              -- alerts.bulletin.Bulletin
);

CREATE TABLE alert_outbox (
    serial INTEGER PRIMARY KEY,
    recipient TEXT NOT NULL,
    identifier TEXT NOT NULL,           -- of a message or a bulletin
    purpose TEXT NOT NULL,              -- message, bulletin, unapproved or unacknowledged
    alert TEXT NOT NULL,
    queued_us INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting',  -- then delivered, replaced, digested or dropped
    heard INTEGER NOT NULL DEFAULT 0,   -- it has arrived, or may have
    attempts INTEGER NOT NULL DEFAULT 0,
    next_us INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    UNIQUE (identifier, recipient, purpose)
);
CREATE INDEX alert_outbox_waiting ON alert_outbox (recipient) WHERE state = 'waiting';
CREATE INDEX alert_outbox_by_alert ON alert_outbox (alert);

CREATE TABLE silences (
    number INTEGER PRIMARY KEY,
    until_us INTEGER NOT NULL,
    reason TEXT NOT NULL,
    kind TEXT NOT NULL,
    alert TEXT NOT NULL,
    station TEXT NOT NULL,
    area TEXT NOT NULL,
    recipient TEXT NOT NULL
);

CREATE TABLE alert_audit (
    serial INTEGER PRIMARY KEY,
    time_us INTEGER NOT NULL,
    alert TEXT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    detail TEXT NOT NULL
);
CREATE INDEX alert_audit_by_alert ON alert_audit (alert);
