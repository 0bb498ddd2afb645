-- Times are RFC 3339 in UTC, to the second. Lists are JSON arrays.
CREATE TABLE ruche (id TEXT NOT NULL) STRICT;

CREATE TABLE signers (principal TEXT PRIMARY KEY, public_key TEXT NOT NULL, locked_seed BLOB NOT NULL) STRICT;

CREATE TABLE secrets (name TEXT PRIMARY KEY, locked BLOB NOT NULL, updated TEXT NOT NULL) STRICT;

CREATE TABLE roles (user TEXT PRIMARY KEY, uid INTEGER NOT NULL, role TEXT NOT NULL) STRICT;

CREATE TABLE bees (
    name TEXT PRIMARY KEY,
    brain TEXT NOT NULL,
    enclos TEXT NOT NULL,
    about TEXT NOT NULL,
    program TEXT,
    args TEXT NOT NULL,
    base_url TEXT,
    key TEXT,
    model TEXT,
    allow TEXT NOT NULL,
    open_to TEXT NOT NULL,
    -- A JSON object: mounts, variables, limits, deny rules and the like.
    walls TEXT NOT NULL,
    paused_by TEXT,
    last_cycle INTEGER REFERENCES cycles,
    horizon_revision INTEGER NOT NULL DEFAULT 0,
    session TEXT,
    session_cost REAL NOT NULL DEFAULT 0,
    session_seen INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE host_requests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    bee TEXT NOT NULL REFERENCES bees ON DELETE CASCADE,
    target TEXT NOT NULL,
    cycle INTEGER,
    count INTEGER NOT NULL DEFAULT 1,
    asked TEXT NOT NULL,
    UNIQUE (bee, target)
) STRICT;

-- The columns describe the current revision; earlier ones remain as sealed files.
CREATE TABLE missions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    bee TEXT NOT NULL,
    author TEXT NOT NULL,
    state TEXT NOT NULL,
    revision INTEGER NOT NULL,
    title TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    teinte TEXT NOT NULL,
    cycles INTEGER NOT NULL,
    minutes INTEGER NOT NULL,
    decided_by TEXT,
    reason TEXT,
    created TEXT NOT NULL
) STRICT;
CREATE INDEX missions_by_state ON missions (state, bee);
CREATE INDEX missions_by_author ON missions (author);

CREATE TABLE approvals (
    mission INTEGER NOT NULL REFERENCES missions,
    revision INTEGER NOT NULL,
    PRIMARY KEY (mission, revision)
) STRICT;

CREATE TABLE cycles (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    bee TEXT NOT NULL,
    mission INTEGER NOT NULL REFERENCES missions,
    revision INTEGER NOT NULL,
    run INTEGER NOT NULL,
    state TEXT NOT NULL,
    -- True when the mission ended with this cycle, so that its approval covers no other.
    closing INTEGER NOT NULL DEFAULT 0,
    started TEXT NOT NULL,
    ended TEXT,
    input_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    cost_usd REAL,
    reason TEXT,
    report TEXT,
    UNIQUE (mission, revision, run)
) STRICT;
CREATE INDEX cycles_by_state ON cycles (state);
CREATE INDEX cycles_by_start ON cycles (started);

CREATE TABLE phares (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    bee TEXT,
    text TEXT NOT NULL,
    author TEXT NOT NULL,
    created TEXT NOT NULL,
    removed TEXT
) STRICT;

CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    state TEXT NOT NULL,
    subject TEXT NOT NULL,
    message TEXT NOT NULL,
    next_step TEXT NOT NULL,
    count INTEGER NOT NULL DEFAULT 1,
    raised TEXT NOT NULL,
    acknowledged_by TEXT,
    note TEXT
) STRICT;
CREATE INDEX alerts_by_state ON alerts (state, subject);
