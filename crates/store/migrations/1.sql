-- Runs unchanged on SQLite and PostgreSQL, so it uses TEXT and BIGINT only.
-- Times are microseconds since 1970, flags are 0 or 1, and structured values are JSON.

CREATE TABLE installation (
    id         BIGINT PRIMARY KEY CHECK (id = 1),
    -- Tells a node that was given another key to stay away.
    public_key TEXT NOT NULL,
    -- Written to find out whether the store takes writes.
    probed_at  BIGINT NOT NULL
);

CREATE TABLE organizations (
    id   TEXT PRIMARY KEY,
    name TEXT NOT NULL
);

-- Every write to a workspace locks its row here first.
CREATE TABLE workspaces (
    id           TEXT PRIMARY KEY,
    organization TEXT NOT NULL REFERENCES organizations (id),
    name         TEXT NOT NULL,
    -- Null once it is deleted. The row stays, for the sake of its receipts.
    slug         TEXT,
    created_at   BIGINT NOT NULL,
    updated_at   BIGINT NOT NULL,
    -- Raised by any change that takes access away or alters the catalog.
    generation   BIGINT NOT NULL DEFAULT 0,
    -- Raised by any change to tokens or members, also one that makes no snapshot wrong.
    issued       BIGINT NOT NULL DEFAULT 0,
    -- Whether a configuration file was ever applied.
    configured   BIGINT NOT NULL DEFAULT 0,
    -- A signed statement of where its chain begins, once that has been pruned.
    pruned       TEXT,
    UNIQUE (organization, slug)
);

CREATE TABLE principals (
    id           TEXT PRIMARY KEY,
    organization TEXT NOT NULL REFERENCES organizations (id),
    name         TEXT NOT NULL,
    attributes   TEXT NOT NULL
);
CREATE INDEX principals_by_name ON principals (name);

-- The members of the workspace `default` are those of the organization.
CREATE TABLE members (
    workspace TEXT NOT NULL REFERENCES workspaces (id),
    principal TEXT NOT NULL REFERENCES principals (id),
    rank      TEXT NOT NULL,
    roles     TEXT NOT NULL,
    -- Entries given directly: a role of this member's own.
    grants    TEXT NOT NULL,
    -- When it joined, counted as for tokens.
    issued    BIGINT NOT NULL,
    PRIMARY KEY (workspace, principal)
);
CREATE INDEX members_by_age ON members (workspace, issued);

CREATE TABLE tokens (
    id         TEXT PRIMARY KEY,
    workspace  TEXT NOT NULL REFERENCES workspaces (id),
    principal  TEXT NOT NULL REFERENCES principals (id),
    parent     TEXT,
    digest     TEXT NOT NULL UNIQUE,
    acl        TEXT NOT NULL,
    purpose    TEXT NOT NULL,
    -- Its place among its workspace's tokens, whatever the clock has done.
    issued     BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT
);
CREATE INDEX tokens_by_age ON tokens (workspace, issued);
CREATE INDEX tokens_by_principal ON tokens (principal);

-- Roles, apps, connections: whatever is a document with a name.
CREATE TABLE resources (
    workspace  TEXT NOT NULL REFERENCES workspaces (id),
    kind       TEXT NOT NULL,
    id         TEXT NOT NULL,
    -- Tells a resource from an earlier one of the same name.
    uid        TEXT NOT NULL UNIQUE,
    from_file  BIGINT NOT NULL,
    spec       TEXT NOT NULL,
    -- The part of it that may hold secrets, encrypted.
    sealed     TEXT,
    -- What was last learnt of whether those secrets work.
    verdict    TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (workspace, kind, id)
);

-- A connection's OAuth tokens. They are renewed often, and that changes no catalog.
CREATE TABLE grants (
    -- New with each sign-in.
    id         TEXT PRIMARY KEY,
    connection TEXT NOT NULL UNIQUE REFERENCES resources (uid) ON DELETE CASCADE,
    -- Until then one node is renewing it, and the others wait.
    busy_until BIGINT NOT NULL,
    sealed     TEXT NOT NULL
);

-- What a link that works once stands for.
CREATE TABLE links (
    digest     TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL,
    sealed     TEXT NOT NULL
);

-- A resource with a lease is deleted unless that is renewed in time.
CREATE TABLE leases (
    resource TEXT PRIMARY KEY REFERENCES resources (uid) ON DELETE CASCADE,
    until    BIGINT NOT NULL
);

-- A row appears with a connection's first complete listing, even an empty one.
CREATE TABLE listings (
    connection TEXT PRIMARY KEY REFERENCES resources (uid) ON DELETE CASCADE,
    -- In which it, or its connection, last changed.
    generation BIGINT NOT NULL,
    tools      TEXT NOT NULL
);

-- The chain, with the records of one commit in each row. The last row is its head.
CREATE TABLE receipts (
    -- On SQLite, it is by coming out null here that a stale decision is kept from being written.
    workspace TEXT NOT NULL,
    first_seq BIGINT NOT NULL,
    last_seq  BIGINT NOT NULL,
    hash      TEXT NOT NULL,
    -- What the index needs to know of them.
    summary   TEXT NOT NULL,
    lines     TEXT NOT NULL,
    -- A line for each, with its arguments or result. Outside the hash, so it can be erased.
    kept      TEXT,
    PRIMARY KEY (workspace, first_seq)
);

-- The index. A segment's calls can end in a later one, so it has a row for each that it reaches.
CREATE TABLE parts (
    workspace TEXT NOT NULL,
    segment   BIGINT NOT NULL,
    part      BIGINT NOT NULL,
    first_at  BIGINT NOT NULL,
    last_at   BIGINT NOT NULL,
    -- Calls begun, less calls ended.
    open      BIGINT NOT NULL,
    -- Which callers, tools and outcomes occur together.
    marks     TEXT NOT NULL,
    PRIMARY KEY (workspace, segment, part)
);

-- The calls of an hour or a day: all of them, those of one caller, or those of one tool.
CREATE TABLE tallies (
    workspace  TEXT NOT NULL,
    hours      BIGINT NOT NULL,
    kind       TEXT NOT NULL,
    -- In hours since 1970.
    start      BIGINT NOT NULL,
    name       TEXT NOT NULL,
    calls      BIGINT NOT NULL,
    ok         BIGINT NOT NULL,
    failed     BIGINT NOT NULL,
    denied     BIGINT NOT NULL,
    ended      BIGINT NOT NULL,
    micros     BIGINT NOT NULL,
    max_micros BIGINT NOT NULL,
    last_at    BIGINT NOT NULL,
    PRIMARY KEY (workspace, hours, kind, start, name)
);

-- Up to which row the chain has been indexed, and has had its kept text erased.
CREATE TABLE progress (
    workspace   TEXT PRIMARY KEY,
    indexed_seq BIGINT NOT NULL,
    erased_seq  BIGINT NOT NULL
);

-- The last signed head of each day, and of each stretch of 65,536 records.
CREATE TABLE checkpoints (
    workspace  TEXT NOT NULL,
    day        BIGINT NOT NULL,
    stretch    BIGINT NOT NULL,
    seq        BIGINT NOT NULL,
    checkpoint TEXT NOT NULL,
    PRIMARY KEY (workspace, day, stretch)
);

CREATE TABLE accounts (
    principal TEXT PRIMARY KEY REFERENCES principals (id),
    email     TEXT NOT NULL UNIQUE,
    -- Of a local account: Argon2id, in the PHC format.
    password  TEXT,
    -- Of any other: who it is at the OpenID provider and, while that vouches for it, its tokens.
    subject   TEXT UNIQUE,
    sealed    TEXT,
    -- When the provider is next to be asked whether it still does.
    due_at    BIGINT NOT NULL
);

CREATE TABLE invitations (
    -- Empty for the first account, whose holder says what it is.
    email      TEXT PRIMARY KEY,
    digest     TEXT NOT NULL UNIQUE,
    -- The first account's has none.
    maker      TEXT REFERENCES principals (id),
    rank       TEXT NOT NULL,
    roles      TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- How often something was tried since its window opened, on all nodes together.
CREATE TABLE attempts (
    subject TEXT PRIMARY KEY,
    count   BIGINT NOT NULL,
    until   BIGINT NOT NULL
);

-- Authorization codes and refresh tokens. A used one is kept, so that its return is noticed.
CREATE TABLE vouchers (
    digest     TEXT PRIMARY KEY,
    -- The token that stands for the person's consent. All that it gives are made from that.
    consent    TEXT NOT NULL REFERENCES tokens (id),
    terms      TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    used_at    BIGINT,
    -- What it was exchanged for, encrypted.
    successor  TEXT
);
CREATE INDEX vouchers_by_expiry ON vouchers (expires_at);

-- A call that waits for a person, or did.
CREATE TABLE approvals (
    id          TEXT PRIMARY KEY,
    workspace   TEXT NOT NULL REFERENCES workspaces (id),
    -- Of the principal, the tool's definition and the arguments.
    fingerprint TEXT NOT NULL,
    principal   TEXT NOT NULL,
    state       TEXT NOT NULL,
    decided_by  TEXT,
    note        TEXT,
    -- What is asked, encrypted.
    sealed      TEXT NOT NULL,
    created_at  BIGINT NOT NULL,
    expires_at  BIGINT NOT NULL
);
CREATE INDEX approvals_by_expiry ON approvals (workspace, expires_at);

-- What has been spent of one quota, by one of those whom it counts apart.
CREATE TABLE meters (
    workspace TEXT NOT NULL REFERENCES workspaces (id),
    quota     TEXT NOT NULL,
    subject   TEXT NOT NULL,
    slots     TEXT NOT NULL,
    until     BIGINT NOT NULL,
    PRIMARY KEY (workspace, quota, subject)
);

CREATE TABLE jobs (
    id         TEXT PRIMARY KEY,
    workspace  TEXT NOT NULL REFERENCES workspaces (id),
    definition TEXT NOT NULL,
    -- The cron expression that it is an occurrence of.
    schedule   TEXT,
    state      TEXT NOT NULL,
    -- Counts every start, so that an attempt that was given up for lost can do no more.
    attempts   BIGINT NOT NULL,
    -- Set in the transaction of the receipt of its first write.
    has_written BIGINT NOT NULL,
    -- When it is to start, to be given up for lost or, once it has finished, to be deleted.
    due_at     BIGINT NOT NULL,
    -- The approval that it waits for.
    awaits     TEXT,
    run        TEXT NOT NULL,
    -- Its parameters and who scheduled it, encrypted.
    sealed     TEXT NOT NULL
);
CREATE INDEX jobs_by_time ON jobs (due_at);
