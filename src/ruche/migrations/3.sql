-- A removed project keeps its row, since its missions can still be read, reworked and taken.
CREATE TABLE projects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    revision INTEGER NOT NULL,
    -- A JSON object, as it is sealed.
    settings TEXT NOT NULL,
    removed INTEGER NOT NULL DEFAULT 0,
    -- The rest is what its last fetch found.
    tip TEXT NOT NULL,
    synced TEXT NOT NULL,
    problem TEXT,
    lacks TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX projects_by_name ON projects (name) WHERE NOT removed;

ALTER TABLE missions ADD COLUMN project INTEGER REFERENCES projects;
ALTER TABLE missions ADD COLUMN base TEXT;
-- For one round of a schedule on a project: that schedule, with the revision and the cron line that were approved.
ALTER TABLE missions ADD COLUMN round_of INTEGER REFERENCES missions;
ALTER TABLE missions ADD COLUMN round_revision INTEGER;
ALTER TABLE missions ADD COLUMN round_schedule TEXT;
-- JSON objects.
ALTER TABLE missions ADD COLUMN last_check TEXT;
ALTER TABLE missions ADD COLUMN pull_request TEXT;
ALTER TABLE missions ADD COLUMN delivery TEXT;
ALTER TABLE missions ADD COLUMN obstacle TEXT;
-- Its last decision and the commit that it was about, which stands again if later cycles add nothing.
ALTER TABLE missions ADD COLUMN decision TEXT;
ALTER TABLE missions ADD COLUMN decided_tip TEXT;
-- What it waits for outside any cycle, and its place among those that wait.
ALTER TABLE missions ADD COLUMN stage TEXT;
ALTER TABLE missions ADD COLUMN queued INTEGER;
-- 'absent', 'made' since it was absent, or 'kept' for the work that it holds. Null for one that was never cleaned.
ALTER TABLE missions ADD COLUMN clone TEXT;

CREATE INDEX missions_by_project ON missions (project, delivery) WHERE project IS NOT NULL;
CREATE INDEX rounds_by_schedule ON missions (round_of) WHERE round_of IS NOT NULL;
CREATE INDEX open_rounds ON missions (round_of) WHERE round_of IS NOT NULL AND state IN ('approved', 'running');
CREATE INDEX staged_missions ON missions (queued) WHERE stage IS NOT NULL;
CREATE INDEX open_pull_requests ON missions (project) WHERE pull_request ->> 'state' = 'open';
CREATE INDEX clones_to_clean ON missions (id)
    WHERE IFNULL(clone, 'made') = 'made' AND state IN ('done', 'failed', 'stopped', 'rejected')
        AND IFNULL(delivery, '') NOT IN ('waiting', 'pull_request') AND (project IS NOT NULL OR cargo ->> 'repo' IS NOT NULL);

-- What a mission's clone starts from and lacks. Apart, so that a list of missions reads none of it.
CREATE TABLE mission_work (
    mission INTEGER PRIMARY KEY REFERENCES missions,
    -- A JSON object, from its first start on a project.
    work TEXT,
    lacks TEXT NOT NULL DEFAULT '[]'
) STRICT;

-- Each has a log.
CREATE TABLE checks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    mission INTEGER NOT NULL REFERENCES missions,
    after_cycle INTEGER NOT NULL
) STRICT;
CREATE INDEX checks_by_mission ON checks (mission);

ALTER TABLE phares ADD COLUMN mission INTEGER REFERENCES missions;

-- A new revision takes the branch that its project has by then.
ALTER TABLE earlier_endings ADD COLUMN cargo TEXT;
UPDATE earlier_endings SET cargo = (SELECT cargo FROM missions WHERE id = mission);
