-- Each revision is a sealed file. The highest is the goal's current plan.
CREATE TABLE plans (
    goal INTEGER NOT NULL REFERENCES missions,
    revision INTEGER NOT NULL,
    state TEXT NOT NULL,
    author TEXT NOT NULL,
    -- The coordinator's cycle that handed it in, and the digest of the goal's terms then.
    cycle INTEGER NOT NULL,
    goal_digest TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    teinte TEXT NOT NULL,
    created TEXT NOT NULL,
    is_approved INTEGER NOT NULL DEFAULT 0,
    is_adopted INTEGER NOT NULL DEFAULT 0,
    decided_by TEXT,
    reason TEXT,
    PRIMARY KEY (goal, revision)
) STRICT;

-- For a goal: the state of the plan of its current revision, and when its latest plan was made.
ALTER TABLE missions ADD COLUMN plan TEXT;
ALTER TABLE missions ADD COLUMN planned TEXT;
CREATE INDEX open_plans ON missions (plan) WHERE plan IN ('proposed', 'approved');

-- For a step: its goal, the revision of the plan that it is in, and its name there.
ALTER TABLE missions ADD COLUMN goal INTEGER REFERENCES missions;
ALTER TABLE missions ADD COLUMN step_plan INTEGER;
ALTER TABLE missions ADD COLUMN step TEXT;
CREATE UNIQUE INDEX steps_by_goal ON missions (goal, step_plan, step) WHERE goal IS NOT NULL;

-- For a mission that came from a forge's issue: a JSON object with that issue's id, number and address.
ALTER TABLE missions ADD COLUMN issue TEXT;
CREATE INDEX missions_from_issues ON missions (project, issue ->> 'id') WHERE issue IS NOT NULL;
CREATE UNIQUE INDEX missions_by_issue ON missions (issue ->> 'url') WHERE issue IS NOT NULL;
