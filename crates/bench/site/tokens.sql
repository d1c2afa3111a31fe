-- Service accounts like the benchmark's own, each with a token.
CREATE TEMP TABLE numbers AS
    WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < :count)
    SELECT n FROM up;
CREATE TEMP TABLE model AS SELECT * FROM principals WHERE name = 'bench';

INSERT INTO principals SELECT 'svc_' || n, organization, 'agent' || n, attributes FROM numbers, model;
INSERT INTO members
    SELECT workspace, 'svc_' || n, rank, roles, grants, issued
    FROM numbers, members JOIN model ON principal = model.id;
INSERT INTO tokens
    SELECT 'tok_' || n, workspace, 'svc_' || n, NULL, lower(hex(randomblob(32))), acl, purpose,
        issued, created_at, NULL, NULL, maker, NULL, NULL, NULL
    FROM numbers, tokens JOIN model ON principal = model.id;
