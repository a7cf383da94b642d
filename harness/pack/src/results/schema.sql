CREATE TABLE results (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    test TEXT NOT NULL,
    outcome TEXT NOT NULL,
    start_time REAL NOT NULL,
    duration_secs REAL NOT NULL,
    build TEXT NOT NULL,
    cause TEXT,
    -- The test's folder, from this file's. Null once it has been deleted.
    evidence TEXT,
    bytes INTEGER NOT NULL,
    -- As in result.json, without `details` and `measurements`.
    record TEXT NOT NULL
);
CREATE INDEX by_build ON results (build, test, outcome, duration_secs, start_time);
CREATE INDEX by_outcome ON results (outcome, cause, build, test);
CREATE INDEX by_age ON results (start_time);
CREATE INDEX with_evidence ON results (id, bytes, start_time) WHERE evidence IS NOT NULL;

CREATE TABLE tags (
    -- NAME=VALUE. Each device is one too, as device=NAME, and so is its rig.
    tag TEXT NOT NULL,
    result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
    PRIMARY KEY (tag, result)
) WITHOUT ROWID;
CREATE INDEX by_result ON tags (result);

CREATE TABLE measurements (
    result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
    name TEXT NOT NULL,
    value REAL NOT NULL
);
CREATE INDEX of_result ON measurements (result, name, value);

PRAGMA user_version = 1;
