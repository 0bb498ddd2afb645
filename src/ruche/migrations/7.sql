-- Whether the ruche has seen its cause go, and whether that, or its acknowledgement, has yet to be paged.
ALTER TABLE alerts ADD COLUMN resolved INTEGER NOT NULL DEFAULT 0;
ALTER TABLE alerts ADD COLUMN ending_due INTEGER NOT NULL DEFAULT 0;
-- Nobody waits for the end of one that was acknowledged under an earlier format.
UPDATE alerts SET resolved = 1 WHERE state = 'acknowledged';
CREATE INDEX alerts_with_ending_due ON alerts (id) WHERE ending_due;

-- The time at which the clock was last looked at, and that of its last leap forward.
ALTER TABLE ruche ADD COLUMN clock_seen TEXT;
ALTER TABLE ruche ADD COLUMN clock_leapt TEXT;

-- The files of root's history that are in the journal.
CREATE TABLE host_events (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Those whose employee has yet to sign in.
CREATE TABLE new_cells (cell TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- As each keeper reports it. The day is a local date.
CREATE TABLE cell_spending (
    day TEXT NOT NULL,
    cell TEXT NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cost REAL,
    unpriced INTEGER NOT NULL,
    PRIMARY KEY (day, cell)
) STRICT, WITHOUT ROWID;
