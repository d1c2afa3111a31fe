-- The principal who made it, which may be its own. Null until `upgrade.rs` has looked in the chain.
ALTER TABLE tokens ADD COLUMN maker TEXT;
-- The person who answers for it. It can do no more than they can, and ends when they leave.
ALTER TABLE tokens ADD COLUMN keeper TEXT;
CREATE INDEX tokens_by_keeper ON tokens (keeper);

UPDATE tokens SET maker = (SELECT p.principal FROM tokens p WHERE p.id = tokens.parent);
UPDATE tokens SET maker = principal
WHERE maker IS NULL AND (revoked_at IS NOT NULL OR purpose NOT LIKE '%"purpose":"service"%');

-- The token that it was scheduled with, and ends with.
ALTER TABLE jobs ADD COLUMN token TEXT;
CREATE INDEX jobs_by_token ON jobs (token);

-- Deadlines, and `probed_at`, are by the clock that never goes back. This is by the machine's.
ALTER TABLE tokens ADD COLUMN stated_expiry BIGINT;

-- How far `probed_at` was ahead of the machine's clock.
ALTER TABLE installation ADD COLUMN clock_lead BIGINT NOT NULL DEFAULT 0;
-- Grows with the time that nodes have seen pass, whatever their clocks say.
ALTER TABLE installation ADD COLUMN lived BIGINT NOT NULL DEFAULT 0;
UPDATE installation SET lived = probed_at;

-- How far a chain had come before `lived` reached this.
CREATE TABLE milestones (
    workspace TEXT NOT NULL,
    seq       BIGINT NOT NULL,
    lived     BIGINT NOT NULL,
    PRIMARY KEY (workspace, seq)
);
-- A record is no older than one before it.
INSERT INTO milestones
SELECT workspace, seq, (MAX(MAX(day)) OVER (PARTITION BY workspace ORDER BY seq) + 1) * 86400000000
FROM checkpoints GROUP BY workspace, seq;

-- Time in which no node ran, if the clock of the next to start was right.
CREATE TABLE absences (
    ended_at   BIGINT PRIMARY KEY,
    length     BIGINT NOT NULL,
    -- Both as they were at its end.
    lived      BIGINT NOT NULL,
    clock_lead BIGINT NOT NULL
);

-- Raised by every change, to its time if that is later. So a store that has gone back does not come
-- to the same number again. `generation` is the last that could make a decision wrong.
ALTER TABLE workspaces RENAME COLUMN issued TO revision;
UPDATE workspaces SET generation = generation + revision, revision = generation + revision;
ALTER TABLE listings DROP COLUMN generation;
DROP INDEX members_by_age;
DROP INDEX tokens_by_age;
CREATE INDEX tokens_by_workspace ON tokens (workspace) WHERE revoked_at IS NULL;
DROP INDEX tokens_by_principal;
CREATE INDEX tokens_by_principal ON tokens (principal, workspace, revoked_at);
CREATE INDEX tokens_by_parent ON tokens (parent);

-- What each revision was about, so that a node reads only that.
CREATE TABLE revisions (
    workspace TEXT NOT NULL,
    revision  BIGINT NOT NULL,
    kind      TEXT NOT NULL,
    subject   TEXT NOT NULL,
    PRIMARY KEY (workspace, revision, kind, subject)
);
INSERT INTO revisions SELECT id, revision, 'resource', '' FROM workspaces;

-- A node has seen more of this chain than the store has. No call is made until that is settled.
CREATE TABLE setbacks (
    id        TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    -- The head that was lost, and the `seq` of the one that was found.
    lost      TEXT NOT NULL,
    found     BIGINT NOT NULL,
    known_at  BIGINT NOT NULL,
    -- Where the chain goes on. It is encrypted so that only a holder of the key can settle it.
    sealed    TEXT
);

-- What a token, or a job, was last handed by each tool. The flow guard goes by it.
CREATE TABLE readings (
    workspace TEXT NOT NULL,
    holder    TEXT NOT NULL,
    taint     TEXT NOT NULL,
    tool      TEXT NOT NULL,
    at        BIGINT NOT NULL,
    until     BIGINT NOT NULL,
    PRIMARY KEY (workspace, holder, taint, tool)
);
CREATE INDEX readings_by_end ON readings (workspace, taint, until);

-- What a person has let a principal do in spite of the flow guard.
CREATE TABLE allowances (
    id        TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    principal TEXT NOT NULL,
    -- Sealed, as a destination is from a call's arguments.
    terms     TEXT NOT NULL,
    given_by  TEXT NOT NULL,
    given_at  BIGINT NOT NULL,
    until     BIGINT
);
CREATE INDEX allowances_by_principal ON allowances (workspace, principal);

-- When a node last saw it, as far as that has told the store.
ALTER TABLE tokens ADD COLUMN used_at BIGINT;

-- How far a chain has reached the SIEM, and which node is sending more.
CREATE TABLE cursors (
    workspace TEXT PRIMARY KEY,
    seq       BIGINT NOT NULL,
    -- The `seq` of the last signed head that was sent.
    signed    BIGINT NOT NULL,
    holder    TEXT NOT NULL,
    until     BIGINT NOT NULL,
    fault     TEXT
);

-- Of a local account: its key, its recovery codes and the last code that was used.
CREATE TABLE second_factors (
    principal TEXT PRIMARY KEY,
    sealed    TEXT NOT NULL
);

-- The only one that its person joins.
ALTER TABLE invitations ADD COLUMN workspace TEXT NOT NULL
    DEFAULT 'ws_2b99350e0db97ad0cbcb55c20ee8bafa';

-- Why it ended before its time.
ALTER TABLE approvals ADD COLUMN lapse TEXT NOT NULL DEFAULT 'null';

-- The keys of what is kept beside the chain, and of jobs' results and approvers' notes.
CREATE TABLE keyring (
    id      TEXT PRIMARY KEY,
    sealed  TEXT NOT NULL,
    -- How many there were before it. None is sealed under one that came earlier.
    earlier BIGINT NOT NULL
);
-- Whether some of those may still be in the clear, as format 1 had them.
ALTER TABLE installation ADD COLUMN has_clear_text BIGINT NOT NULL DEFAULT 0;
UPDATE installation SET has_clear_text = 1;

-- Whether the row is compressed, and how far commits have been merged into such rows.
ALTER TABLE receipts ADD COLUMN is_pack BIGINT NOT NULL DEFAULT 0;
ALTER TABLE progress ADD COLUMN packed_seq BIGINT NOT NULL DEFAULT 0;

-- Who invited them, if that was an admin of one workspace alone, who may have used the link.
ALTER TABLE accounts ADD COLUMN sponsor TEXT;

-- The next step of the upgrade puts these under the installation's key.
UPDATE approvals SET fingerprint = 'plain:' || fingerprint;
