-- Times are RFC 3339 in UTC, to the second. Lists are JSON arrays, and a Teinte is a JSON object.
CREATE TABLE ruche (id TEXT NOT NULL, journal_id INTEGER NOT NULL DEFAULT 0, journal_hash TEXT) STRICT;

CREATE TABLE journal (id INTEGER PRIMARY KEY, entry TEXT NOT NULL) STRICT;

CREATE TABLE trusted_hosts (rule TEXT PRIMARY KEY) STRICT;

-- Lent folders that a tinted bee could write.
CREATE TABLE tinted_paths (path TEXT PRIMARY KEY, teinte TEXT NOT NULL) STRICT;

CREATE TABLE swarmlets (
    name TEXT PRIMARY KEY,
    revision INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    terms TEXT NOT NULL,
    due TEXT,
    removed INTEGER NOT NULL
) STRICT;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    swarmlet TEXT NOT NULL REFERENCES swarmlets,
    by TEXT NOT NULL,
    state TEXT NOT NULL,
    started TEXT NOT NULL,
    reason TEXT,
    teinte TEXT NOT NULL
) STRICT;
CREATE INDEX runs_by_swarmlet ON runs (swarmlet);

-- The Coffre locks the seed of a current key, and the public key of any other.
CREATE TABLE signers (
    principal TEXT NOT NULL,
    public_key TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL,
    locked BLOB NOT NULL,
    made TEXT NOT NULL,
    ended TEXT,
    reason TEXT
) STRICT;
CREATE INDEX signers_by_principal ON signers (principal);

-- An operatrice's signature on a seal, named by its SHA-256, whose own key is revoked.
CREATE TABLE vouches (seal TEXT PRIMARY KEY, principal TEXT NOT NULL, signature TEXT NOT NULL) STRICT;

-- By the file's name.
CREATE TABLE removed_logs (name TEXT PRIMARY KEY, removed TEXT NOT NULL, reason TEXT NOT NULL) STRICT, WITHOUT ROWID;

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
    login TEXT,
    allow TEXT NOT NULL,
    open_to TEXT NOT NULL,
    -- A JSON object: mounts, variables, limits, deny rules and the like.
    walls TEXT NOT NULL,
    allowance TEXT NOT NULL,
    teinte TEXT NOT NULL DEFAULT '{"teinte":"none"}',
    paused_by TEXT,
    -- A JSON object: its run of bad cycles, and any rest.
    condition TEXT NOT NULL DEFAULT '{}',
    rate REAL NOT NULL DEFAULT 0,
    folding INTEGER NOT NULL DEFAULT 0,
    carnet_revision INTEGER NOT NULL DEFAULT 0,
    last_cycle INTEGER REFERENCES cycles,
    horizon_revision INTEGER NOT NULL DEFAULT 0,
    session TEXT,
    session_cost REAL NOT NULL DEFAULT 0,
    session_tokens INTEGER NOT NULL DEFAULT 0,
    session_unsettled REAL NOT NULL DEFAULT 0,
    session_seen INTEGER NOT NULL DEFAULT 0,
    session_size INTEGER NOT NULL DEFAULT 0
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
    -- JSON objects, like branch.
    limits TEXT NOT NULL,
    cargo TEXT NOT NULL,
    branch TEXT,
    round INTEGER NOT NULL DEFAULT 0,
    runs INTEGER NOT NULL DEFAULT 0,
    failed_runs INTEGER NOT NULL DEFAULT 0,
    due TEXT,
    decided_by TEXT,
    reason TEXT,
    created TEXT NOT NULL
) STRICT;
CREATE INDEX missions_by_state ON missions (state, bee);
CREATE INDEX missions_by_author ON missions (author);
CREATE INDEX missions_with_repo ON missions (bee) WHERE cargo ->> 'repo' IS NOT NULL;

CREATE TABLE approvals (
    mission INTEGER NOT NULL REFERENCES missions,
    revision INTEGER NOT NULL,
    -- How many rounds have ended under it.
    rounds INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (mission, revision)
) STRICT;

CREATE TABLE cycles (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    bee TEXT NOT NULL,
    mission INTEGER NOT NULL REFERENCES missions,
    revision INTEGER NOT NULL,
    round INTEGER NOT NULL,
    state TEXT NOT NULL,
    started TEXT NOT NULL,
    ended TEXT,
    input_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    cost_usd REAL,
    teinte TEXT NOT NULL DEFAULT '{"teinte":"none"}',
    reason TEXT,
    report TEXT
) STRICT;
CREATE INDEX cycles_by_state ON cycles (state);
CREATE INDEX cycles_by_mission ON cycles (mission);
CREATE INDEX cycles_by_bee ON cycles (bee);

CREATE TABLE made (
    mission INTEGER NOT NULL REFERENCES missions,
    path TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    executable INTEGER NOT NULL,
    PRIMARY KEY (mission, path)
) STRICT;

CREATE TABLE activity (
    -- Ten minutes, counted from 1970. Only the last day's are kept.
    slot INTEGER NOT NULL,
    bee TEXT NOT NULL,
    cycles INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    PRIMARY KEY (slot, bee)
) STRICT, WITHOUT ROWID;

-- The day is a local date. A summariser's spending has mission 0.
CREATE TABLE spending (
    day TEXT NOT NULL,
    bee TEXT NOT NULL,
    mission INTEGER NOT NULL,
    round INTEGER NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cost REAL,
    unpriced INTEGER NOT NULL,
    estimate REAL NOT NULL,
    PRIMARY KEY (day, bee, mission, round)
) STRICT;
CREATE INDEX spending_by_mission ON spending (mission, round);

CREATE VIRTUAL TABLE archive USING fts5 (
    text, source, bee UNINDEXED, teinte UNINDEXED, created UNINDEXED,
    tokenize = 'unicode61 remove_diacritics 2'
);

CREATE TABLE compactions (
    id INTEGER PRIMARY KEY,
    bee TEXT NOT NULL REFERENCES bees ON DELETE CASCADE,
    record TEXT NOT NULL
) STRICT;

CREATE TABLE questions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    bee TEXT NOT NULL REFERENCES bees ON DELETE CASCADE,
    mission INTEGER NOT NULL REFERENCES missions,
    text TEXT NOT NULL,
    teinte TEXT NOT NULL,
    round INTEGER NOT NULL,
    asked TEXT NOT NULL,
    answer TEXT,
    answered_by TEXT
) STRICT;
CREATE INDEX open_questions ON questions (id) WHERE answer IS NULL;

-- A collected release keeps its row, so that its version never takes other content.
CREATE TABLE releases (
    id INTEGER PRIMARY KEY,
    version TEXT NOT NULL UNIQUE COLLATE NOCASE,
    sha256 TEXT NOT NULL,
    skills TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    admitted TEXT NOT NULL,
    admitted_by TEXT NOT NULL,
    -- The highest is the selected release, and the next is where a rollback leads.
    rank INTEGER UNIQUE,
    collected INTEGER NOT NULL DEFAULT 0
) STRICT;

-- The release of a mission's latest round, if it had one.
CREATE TABLE mission_pins (
    mission INTEGER PRIMARY KEY REFERENCES missions,
    release INTEGER NOT NULL REFERENCES releases
) STRICT;

CREATE TABLE cell_pins (
    cell TEXT NOT NULL,
    release INTEGER NOT NULL REFERENCES releases,
    PRIMARY KEY (cell, release)
) STRICT;

CREATE TABLE phares (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    bee TEXT,
    text TEXT NOT NULL,
    author TEXT NOT NULL,
    created TEXT NOT NULL,
    removed TEXT
) STRICT;
CREATE INDEX standing_phares ON phares (id) WHERE removed IS NULL;

CREATE TABLE deliveries (
    phare INTEGER NOT NULL REFERENCES phares,
    bee TEXT NOT NULL REFERENCES bees ON DELETE CASCADE,
    PRIMARY KEY (phare, bee)
) STRICT;

CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    state TEXT NOT NULL,
    severity TEXT NOT NULL,
    paged INTEGER NOT NULL DEFAULT 0,
    subject TEXT NOT NULL,
    message TEXT NOT NULL,
    next_step TEXT NOT NULL,
    count INTEGER NOT NULL DEFAULT 1,
    raised TEXT NOT NULL,
    acknowledged_by TEXT,
    note TEXT
) STRICT;
CREATE INDEX unpaged_alerts ON alerts (id) WHERE NOT paged;
CREATE INDEX alerts_by_state ON alerts (state, subject);
