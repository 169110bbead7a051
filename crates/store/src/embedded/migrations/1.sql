-- Times are milliseconds since 1970.
CREATE TABLE results (
    id          BLOB PRIMARY KEY,
    size        INTEGER NOT NULL,
    record      TEXT NOT NULL,
    read_at     INTEGER NOT NULL,
    expires_at  INTEGER NOT NULL,
    spent_bytes INTEGER NOT NULL DEFAULT 0,
    spent_items INTEGER NOT NULL DEFAULT 0,
    spent_pages INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX results_by_read ON results (read_at);
CREATE INDEX results_by_expiry ON results (expires_at);

-- The cursor under each key that a token carries.
CREATE TABLE bookmarks (
    result BLOB NOT NULL REFERENCES results ON DELETE CASCADE,
    key    BLOB NOT NULL,
    cursor TEXT NOT NULL,
    PRIMARY KEY (result, key)
) STRICT, WITHOUT ROWID;

-- The cap under which each request was first answered, and its repeats since.
CREATE TABLE requests (
    result      BLOB NOT NULL REFERENCES results ON DELETE CASCADE,
    key         BLOB NOT NULL,
    grant_bytes INTEGER NOT NULL,
    grant_items INTEGER NOT NULL,
    repeats     INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (result, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE issuers (name TEXT PRIMARY KEY, digest TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- Counters.
CREATE TABLE tallies (
    key        TEXT PRIMARY KEY,
    count      INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX tallies_by_expiry ON tallies (expires_at);

CREATE TABLE forms (
    key     BLOB PRIMARY KEY,
    form    TEXT NOT NULL,
    result  BLOB,
    used_at INTEGER NOT NULL
) STRICT;
CREATE INDEX forms_by_use ON forms (used_at);

CREATE TABLE sessions (
    caller     TEXT NOT NULL,
    id         TEXT NOT NULL,
    level      TEXT NOT NULL,
    agents     TEXT NOT NULL,
    due_at     INTEGER,
    expires_at INTEGER NOT NULL,
    document   TEXT NOT NULL,
    PRIMARY KEY (id, caller)
) STRICT;
CREATE INDEX sessions_by_expiry ON sessions (expires_at, level);
CREATE INDEX sessions_by_due ON sessions (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE reports (
    caller  TEXT NOT NULL,
    session TEXT NOT NULL,
    task    TEXT NOT NULL,
    report  TEXT NOT NULL,
    PRIMARY KEY (session, caller, task),
    FOREIGN KEY (session, caller) REFERENCES sessions (id, caller) ON DELETE CASCADE
) STRICT;

-- Expiring values.
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL, expires_at INTEGER NOT NULL) STRICT;
CREATE INDEX notes_by_expiry ON notes (expires_at);

CREATE TABLE totals (bytes INTEGER NOT NULL, swept_at INTEGER NOT NULL) STRICT;
INSERT INTO totals VALUES (0, 0);
CREATE TRIGGER result_added AFTER INSERT ON results
    BEGIN UPDATE totals SET bytes = bytes + new.size; END;
CREATE TRIGGER result_dropped AFTER DELETE ON results
    BEGIN UPDATE totals SET bytes = bytes - old.size; END;
