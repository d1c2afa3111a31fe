--
-- PostgreSQL database dump
--

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: _sqlx_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);


--
-- Name: accounts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.accounts (
    principal text NOT NULL,
    email text NOT NULL,
    password text,
    subject text,
    sealed text,
    due_at bigint NOT NULL
);


--
-- Name: approvals; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.approvals (
    id text NOT NULL,
    workspace text NOT NULL,
    fingerprint text NOT NULL,
    principal text NOT NULL,
    state text NOT NULL,
    decided_by text,
    note text,
    sealed text NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: attempts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.attempts (
    subject text NOT NULL,
    count bigint NOT NULL,
    until bigint NOT NULL
);


--
-- Name: checkpoints; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.checkpoints (
    workspace text NOT NULL,
    day bigint NOT NULL,
    stretch bigint NOT NULL,
    seq bigint NOT NULL,
    checkpoint text NOT NULL
);


--
-- Name: grants; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.grants (
    id text NOT NULL,
    connection text NOT NULL,
    busy_until bigint NOT NULL,
    sealed text NOT NULL
);


--
-- Name: installation; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.installation (
    id bigint NOT NULL,
    public_key text NOT NULL,
    probed_at bigint NOT NULL,
    CONSTRAINT installation_id_check CHECK ((id = 1))
);


--
-- Name: invitations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.invitations (
    email text NOT NULL,
    digest text NOT NULL,
    maker text,
    rank text NOT NULL,
    roles text NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: jobs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.jobs (
    id text NOT NULL,
    workspace text NOT NULL,
    definition text NOT NULL,
    schedule text,
    state text NOT NULL,
    attempts bigint NOT NULL,
    has_written bigint NOT NULL,
    due_at bigint NOT NULL,
    awaits text,
    run text NOT NULL,
    sealed text NOT NULL
);


--
-- Name: leases; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.leases (
    resource text NOT NULL,
    until bigint NOT NULL
);


--
-- Name: links; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.links (
    digest text NOT NULL,
    expires_at bigint NOT NULL,
    sealed text NOT NULL
);


--
-- Name: listings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.listings (
    connection text NOT NULL,
    generation bigint NOT NULL,
    tools text NOT NULL
);


--
-- Name: members; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.members (
    workspace text NOT NULL,
    principal text NOT NULL,
    rank text NOT NULL,
    roles text NOT NULL,
    grants text NOT NULL,
    issued bigint NOT NULL
);


--
-- Name: meters; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.meters (
    workspace text NOT NULL,
    quota text NOT NULL,
    subject text NOT NULL,
    slots text NOT NULL,
    until bigint NOT NULL
);


--
-- Name: organizations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.organizations (
    id text NOT NULL,
    name text NOT NULL
);


--
-- Name: parts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.parts (
    workspace text NOT NULL,
    segment bigint NOT NULL,
    part bigint NOT NULL,
    first_at bigint NOT NULL,
    last_at bigint NOT NULL,
    open bigint NOT NULL,
    marks text NOT NULL
);


--
-- Name: principals; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.principals (
    id text NOT NULL,
    organization text NOT NULL,
    name text NOT NULL,
    attributes text NOT NULL
);


--
-- Name: progress; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.progress (
    workspace text NOT NULL,
    indexed_seq bigint NOT NULL,
    erased_seq bigint NOT NULL
);


--
-- Name: receipts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.receipts (
    workspace text NOT NULL,
    first_seq bigint NOT NULL,
    last_seq bigint NOT NULL,
    hash text NOT NULL,
    summary text NOT NULL,
    lines text NOT NULL,
    kept text
);


--
-- Name: resources; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.resources (
    workspace text NOT NULL,
    kind text NOT NULL,
    id text NOT NULL,
    uid text NOT NULL,
    from_file bigint NOT NULL,
    spec text NOT NULL,
    sealed text,
    verdict text NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);


--
-- Name: tallies; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.tallies (
    workspace text NOT NULL,
    hours bigint NOT NULL,
    kind text NOT NULL,
    start bigint NOT NULL,
    name text NOT NULL,
    calls bigint NOT NULL,
    ok bigint NOT NULL,
    failed bigint NOT NULL,
    denied bigint NOT NULL,
    ended bigint NOT NULL,
    micros bigint NOT NULL,
    max_micros bigint NOT NULL,
    last_at bigint NOT NULL
);


--
-- Name: tokens; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.tokens (
    id text NOT NULL,
    workspace text NOT NULL,
    principal text NOT NULL,
    parent text,
    digest text NOT NULL,
    acl text NOT NULL,
    purpose text NOT NULL,
    issued bigint NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint,
    revoked_at bigint
);


--
-- Name: vouchers; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.vouchers (
    digest text NOT NULL,
    consent text NOT NULL,
    terms text NOT NULL,
    expires_at bigint NOT NULL,
    used_at bigint,
    successor text
);


--
-- Name: workspaces; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.workspaces (
    id text NOT NULL,
    organization text NOT NULL,
    name text NOT NULL,
    slug text,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    generation bigint DEFAULT 0 NOT NULL,
    issued bigint DEFAULT 0 NOT NULL,
    configured bigint DEFAULT 0 NOT NULL,
    pruned text
);


--
-- Data for Name: _sqlx_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public._sqlx_migrations VALUES (1, '', '2027-01-01 00:50:15.077243+00', true, '\xb5f6cfbdfaab2917bb640938305a3cd853a983ecedf44b3bf54454585dbd8f4b350b5a319efeeffb03ad2037a95ebc13', 271448291);


--
-- Data for Name: accounts; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.accounts VALUES ('usr_dc6f6bb674d573284d97', 'admin@example.com', '$argon2id$v=19$m=19456,t=2,p=1$mlj1I+TPU0Z7zkTu5M9AfA$ksAmYk3DdTpGNAJTZDuoLJxsYD3H8YMe+G3+fIGNNrk', NULL, NULL, 1798766405333204);
INSERT INTO public.accounts VALUES ('usr_91bde6896b16251c26ae', 'clerk@example.com', '$argon2id$v=19$m=19456,t=2,p=1$AsAJzTHN+9X7ftnA3z4X6g$eqI2iYwO2K11daI81TOwygbP+cV9vkf6uqL45w8dcvs', NULL, NULL, 1798766405674974);
INSERT INTO public.accounts VALUES ('usr_de8e8314f8358e39f17d', 'locked@example.com', '$argon2id$v=19$m=19456,t=2,p=1$l4E9l6jnDFSFZl+uR2CpGA$1sR/rwc3BQUx1GP4g3o8GwmCghtipG7QUw9ObFyFFB0', NULL, NULL, 1798766406126491);


--
-- Data for Name: approvals; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.approvals VALUES ('apr_62fa86d7d63c560ef962', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', '687f5d2768f9288c7fed12db6d7beb5a4c9cf855016d6e77607f42a4ed789a9a', 'svc_c3200daaa3d7837f17bf', '"used"', 'admin@example.com', NULL, 'dde4b9ad:iOvJIGmlYpdAkYTVDeGZaTPcD4u7K3t9lbMuMHvhFC2stGNyuWnNpeitV+UqHcl7g3z1QO9JQt0yebYo940jTPB62eU9wLAmgs/HWTTlVXIf/31QMbo0BYk7DV6X4JLuQDCRAJLAZseQQhKafm42OuI7kioWKfye2ZanPbuzmPvqEBjUXF3UWtNcwQ3s6b2X/TEj4W6OCCgW7a6B5o/9DGseWQCJLk83EmmJ2pgqRg1aiwwND/8ExMTD7EdgOLwvCgxhBrIOtjA421fUrlqLE9YNqnm2ob9GLl0cRTN5', 1798764606914562, 1798779006956099);
INSERT INTO public.approvals VALUES ('apr_8cd55f90ff3abeea3755', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'a5598892b40f89bedef8f05121ad3d8cc81ce8f84c141c1460b134735edd722e', 'svc_c3200daaa3d7837f17bf', '"rejected"', 'admin@example.com', 'not this one', 'dde4b9ad:F1jq762q2VzSL7sCf20TppEsrs2SUE+u+htvj4ioi1S5CP5JbomKlVz1fNgdUGjqEXymSNIC5jFlhQGhc7rGmhWVPbCu4vr2avvS+uWimvg4Tn1D23RNMqPR3eHKfi2351mxt5D4j7+Qv2il+kQ9VQDY8b+uf7L1eAgRet3eLrq28lFc/PR2/weLdwi8oav9SfkQr7MusPZJHaQBmEom+PH2/efI91kc6A6z8xuc4f+Xwk6DRZm/Skz6ir6PsQD50XUAK/Qf5OfqZq3mk1Fx7DAGlXIlbSnL0DnaQVhi', 1798764606925609, 1798779006996505);
INSERT INTO public.approvals VALUES ('apr_bb68596a27ed73dd0d16', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', '227a81f2bca0e502ac303a515ff3a46c38d56afd56c975508bc2141681761220', 'svc_c3200daaa3d7837f17bf', '"pending"', NULL, NULL, 'dde4b9ad:uk3QaOMMd4mzZAyyz1vJB56DvR/6njK6RBuRHEVr+moqNU5Ca406VpEFwwJu0JRP9OHS6dDshCB98Jv3pvPYm/i/DWal4GIAYHVHlvj6/+lMO2kbZ0zpjoA1IZLA7So+vyjQHLKm5cG2FR+aMRLhmJnzzKIz1VVEOL3i1Ga6Z6MhPjDWq99gSN9JeLYKFOHcGZAxSKdidKvV5CYWtHqOdYn3QRpCwau4AHlEQ36hLQR1R6fAczBLzAZ6fxHtLIMRjXh3lcWJg7vLK8bBVnDmNXfosX998/DGQX0a0kFG', 1798764606939252, 1798779006939252);


--
-- Data for Name: attempts; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.attempts VALUES ('deb31d415ad39db344a22344335def56a317704476cbff3e225ef7434288e319', 2, 1798764665384660);
INSERT INTO public.attempts VALUES ('4d8516666ceca68a000a3fbdf509718564696844edfa2e18002b211e123a7214', 1, 1798764665426575);
INSERT INTO public.attempts VALUES ('0a44e337ae0186a8a1008f214598b6e691345c937b1c70cce5affdf9c3e351da', 1, 1798764665728268);
INSERT INTO public.attempts VALUES ('b4c97094948e785f6b96f8a6f1b2e72ae238525717db2edb36b87c9c17a7ecb9', 11, 1798765506155243);


--
-- Data for Name: checkpoints; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.checkpoints VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 20819, 0, 83, '{"workspace":"ws_2b99350e0db97ad0cbcb55c20ee8bafa","head":{"seq":83,"hash":"87fe6b76e8b398d90b0f2c264b35bbf6332a0814f2bbed0d3db83963435c542f"},"at":"2027-01-01T00:50:12.727105849Z","key":"0f6ce01a9d615a9ceb82eaa6913fa2155a03fc51304f1aac91de4d65d47a9ce2","signature":"76a730dae38a08dc193fdb690a44a77798f09c3d50072e20fe1174dcfdec0cf34cf65b996661415c597119d1ff73204d9868a7403b707bdbbfbd23675ef40f0e"}');
INSERT INTO public.checkpoints VALUES ('ws_5212ed62f15e2198dccd', 20819, 0, 6, '{"workspace":"ws_5212ed62f15e2198dccd","head":{"seq":6,"hash":"0045ba13b954ac25fd9ab18d49e323f0653235b1654bf38673c0bb7e651401eb"},"at":"2027-01-01T00:50:10.068560384Z","key":"0f6ce01a9d615a9ceb82eaa6913fa2155a03fc51304f1aac91de4d65d47a9ce2","signature":"a265fca05d9af31bea9eb7b08c136c788a1bc6c6f90d5f0c2b6ad1ec36c0090a73ed248c2de952f837a1f2bdeba5c4c6fa92c4883c849686c2d6fff126349f0d"}');


--
-- Data for Name: grants; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.grants VALUES ('grant_c10129061d387f22f62c', 'conn_228989c74c8e951434c4', 0, 'dde4b9ad:zBeD/Sl0jDOmo76rObQvgH9qPUa4N2g317T3vMDtSNYmRK+cYuQeiqjQ7yz639V0/2OSCCwHr0AyO0M4bPmtNVtI1jNvEJ69PkJnrJxsBgnRKMInLjDOlpw9zsotv3PCrk5FiyVyRjGjPkQzusLgm1kBJhKhAKD9RYhS6eDkTQfsYVfi+QABs4E++mZ6pKU0eZEZHQEQirSFIxJhMQIxoubELcpMUIb54Miz8sDuZ1kcQI9iQ2/vDDv9JwaiQrWIE5QKc1pzqTZI3Gh8gKkLTXRCpWuCNzv4VqnzlEOB2zHpljrkPC/gpiBT+dIBoLyV569XrsT+wCF84s6pm05iWJn/eUgvBt6lTMipRMS+/HLGyMiERWIxZDxvcgF/BdA5eph9aQxT+yHDcyCWW2AOxzeLoBm2huX/WgFyS2SxnruKrY7Zto3v9pNK/YazEHhc5eioYD99g28K8LQ4smBMYim/vkbVuy16NwfV8o/zTUgqZmb3qVikZLZiHwnbsENRXUtTRF/budfeiWZ7yj0PvWa0PpzR');
INSERT INTO public.grants VALUES ('grant_65cec2b308d1ba9bafd6', 'conn_7380a56f80ad099b6da9', 0, 'dde4b9ad:bLNDUpcao46FIf7BqR0zkzIX2nHs404Me7qSAseKAEIi4AjGxHKOmcUehypXthmr0VaEJ84b8tykzWkSEtrgVac0iVDk7s0fA2nwdYhCsv7w2SeX/6/nBDfUKC8kbwYQQOJFEZ1QCf8rxddMLF53k+pNsvAz4QmrNSjMMA6ZjoFbWpv/KWLItaj2uKrqNm3eamFN8JwxlE048Qi2hF0QVTfSWSHuQJntCHmUunKItz0Q172uDD7ieLqQfjhAx1P144wGEwYltuThrng7kfj8UyEg+I7NZD+820YrwjBlKm7Bk5GfI0gPX8704ETnw5lH8XynNI6uJJtzl9uW4Ic44t+ZRf1TY/WVJ/M1HJFWBUlGbbYj/fwr6IiT1/tEmZKAN3wyGNU1dhyrJ5E7L8OZExdMX7QCnKYZnDXWAA8TxmgUwRtRRH8HP+vFNoJwieOjehJbt+NZl+maw3L/fkQ3l2DYMrSlv8ca4K4qsY+KufbpPA9+sbNJfpz2Q3w/x1ab65XxohXz4OUR001/YbDvHo2JpI1D1XYV9n1USHw6eijvXQ0HmogwUF2SZoGkhZS7r6Dd4B1iit53zeKMRXMm8rkJAlg7UlEvbA==');


--
-- Data for Name: installation; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.installation VALUES (1, '0f6ce01a9d615a9ceb82eaa6913fa2155a03fc51304f1aac91de4d65d47a9ce2', 1798764611218674);


--
-- Data for Name: invitations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.invitations VALUES ('late@example.com', 'd9ab0c4543a49a8c1bf36c9f05bd64b08b7118e987a05b2a30f321ff381a3075', 'svc_b2d0c2a35251e68c25eb', '"member"', '["looker"]', 1798937405999426);


--
-- Data for Name: jobs; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.jobs VALUES ('01a2ceb9-b646-7140-a1b5-5aab71cd11a9', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'apps/work/double', NULL, '"successful"', 1, 0, 1799974207076324, NULL, '{"scheduledAt":"2027-01-01T00:50:07.046045649Z","startedAt":"2027-01-01T00:50:07.055527379Z","finishedAt":"2027-01-01T00:50:07.076324326Z","failures":0,"result":8,"error":null}', 'dde4b9ad:jzHSoxB2iNyHuLX/uQrdH9aiOK6ue7ler67wNAiECN9694ZfEmFtPZXlh5zHmdcvDGIx0+Dz6QgABnqwKdfeUPslROfKRPtscGHR7GVhrhLS8jz51qOKdZ0wvU24CkgU6XkfKlWNj9J1rTEpfJIIYQ==');
INSERT INTO public.jobs VALUES ('01a2ceb9-b693-70ca-aded-82563d3591d7', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'apps/work/double', NULL, '"pending"', 0, 0, 1798768207000000, NULL, '{"scheduledAt":"2027-01-01T01:50:07Z","startedAt":null,"finishedAt":null,"failures":0,"result":null,"error":null}', 'dde4b9ad:5JX86d/y/3L95lFsj56MtULd8oD80B57SrLKTV1p9/KkBIv6lJoOa087gcUeIIj3mpfdRuZoQIZR1VJS9nEEXjcth8woIdbcus5Xd6xX04O0vi5UGxKNeBz5VmWHa0yqzND1w9rBd88FwRw/B2A51Gc=');


--
-- Data for Name: leases; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.leases VALUES ('res_bcf97d4d58065e5f3e07', 1798764635376082);


--
-- Data for Name: links; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.links VALUES ('d974c38faf1358f23e657372e20465645d5fba442c157b8dcc8762d06f5aa7f7', 1798807805378740, 'dde4b9ad:01a84ZGmhtQtLMrP8Ty4EG6v+lv0HkjHY8Sy4CHvfS0jKhWVJlzgBwBd4P5GpeJVpVhToXDzNruFCMg7ogO0k5ko+UTREm4Y1mfrm2vmi5nFhWUUpwQqiJEkpa1/wi/7E4kpQ3lVJMTQQnX1sZ54kL7V/2ARpDisKLeAcZ6fo8RSCUbnDHJrIn9Rb44y/c81gcD4ItUSJT8R0mJZ2g1+WQ4580dIegFovyH2hVs82qG35nLsqq1x7xhPriYRpcQzP+fCt1Ii2FgfIeGxjL1grbil6kbiM/NzbnInY2nkDo2+Huj4sxTNcEqnxWRnXyOE8wLzGg==');
INSERT INTO public.links VALUES ('3e2197c9754b60c0567d77e44c56ae0fdef723e3cfb359517a02149609f94374', 1798765205434456, 'dde4b9ad:hAKrNdvBFTvkePUxyE4OE3bEh1CiuHOcDqKP5GkfeuRk7H4FCpQltgOi1FCU2+Brnt8YF9C7PKZPBkSC/VebvV+bg6JO3snEW2N9s83iekye1kE/9K192Pxvqsbc4g==');
INSERT INTO public.links VALUES ('bc5dfa3874c0bf148c1a7ab161164cca0ea4eed587ca7e933e38c642b44e266c', 1798807805694948, 'dde4b9ad:06daU3YOo5MGVcZEXZTRKm0PSgaWaa0HPZpIE7UQUYMiAe1ML7yfPJKrAJdoIT1808IlCjcr33Dxp1cdGTxXzvMb/tk9HrdN7c/fvf+lwqvpZEC2BC5lQY74t6BBXLZfDZv0CgHQheQvKjhq2n1YUv9UyCvTPqxtiY7ryGGPWORaaaEiw4z94gfW157UHvGb9VnYm9+WvBthFGwogk9oinQPaXxx28eA1lvN9H0grblSsQmoLBHlPB4LGBpTSmGveg57RoXgIEhvyajC/1fQbFPzlVI66dosUE+NOfnJBQ+0YBfrxzVunJU4P480YFmzNYRBTQ==');
INSERT INTO public.links VALUES ('46728d5ce2cad09772188e44b13d23915e89fc7c9bd279759315d8f36534297d', 1798765205738424, 'dde4b9ad:A2XYChAExF9+SRwjFa4T0509Up3Z8imdo04ODO4IWi6bNBOW4dInP0tuNewMRgVaB34+5L94VxqmUzNRZf9fIlhcNhi24QuPAMAOy1RT8AMeHMC+OBGa5hQKWuBGTw==');
INSERT INTO public.links VALUES ('50e615aa3cdca5c39431e2a1f30731db27226fc02e2cbe99d5ae5f19b2d70ce8', 1798807806151537, 'dde4b9ad:hlD7hopDt9DB6ASAYRJ7Xs9FIbcsScfMR4iA+Z1OJTQ76gRq8bHEg5y0VSvp6cKcZs0AP6Oi06cUJ2KQ1s//X2vwZWJIQOzAcPLsFf3lPIPUpaEGOXMGhMwkk567ypkHWZa8OtHLGTWiCPo4qfXyEucApyaSZhUB7bkpyUkNLObwYAGBouYl0UYvQdbSJOQCK1S91nkAtz+WFcIC1rcTj2rkOJ2dISSsL5o2Q8bt62jFEr/UAqx4fqkZsL2z0N7OGWoYlRJULSfHHOugCAj9+mniZpcylE55O4c6cMoMhDcscjAv7dP3BCiP4bQDuSt6y/7hNqk=');
INSERT INTO public.links VALUES ('489e5229abf8372c137f961ddcf448625de69bb62e619ae4b16b457b7090c277', 1798766410262175, 'dde4b9ad:35IWAYklUbuF2L4qfUMNvt9xaTLQaXiTPqBjtJL2eHrDgozC+4UhhwVHqOWhU/Tqv6VQ7Rz04TXI+JTKC9xufZttzkQveLf/hzcppjaeFDIpBHv3u2WYvjp6h2mh2Xshh5+2lWRZWpGhb0qywezPFqpGfdqXORIUshJw2U/D76ldgVB1n2q1REmlYfzxbsx1rpfC0DmO8+q5F7rHn/nASOL79Pzf3RREUBfETPek7jJ7hFZfxOdq+aAdgr8KkWdHH0SU/MxVACLqIOL3G7adCJ1GzUWa1DLAAz1iUcDpZ//PmM1X9iU5j9A2nBhxeWOVRaH914LMQ3io3FYW0TZVvxREX2JmvwYkw8yYRkNPB+NTe1OUHOZy2xr4oduH+NBHM2LskMD+YPdOwFJCLQrX9n+9oa0JzDKu+vyKj62DqTIM4KZSGAwG6QdvYK+TCjoxWtLEUBAqJ4zzKv1nBTFJn8oMqds8WCjgjKoEOlhUIT6kYHjztPOenAgSN57TGHqVj6uemEIrAKDUW/KbH/U0dL9AOZbF53fpgxqYT8Z01zCC2ji9LeXYkD7BQy7ZtnaZNQgPpwAFqPvBdUp33XfNi2A+GAL9IIXZeuZYI14/1tyhB00JrSzjORGhqmguvp6rjgfYqpz32ka60IM2kmifd8B1MPeNA20e+cTaSMGSVwYV/LwBqMdM9EMPEAPq+5q5fVkHmR6C7XKK/tRzLghTn4Jl/Kyuw3CZu8Lt/M869Isp2q+rWAVYRbIsCUrb2Hnu6NEm3ZU+EzRbNFR0qWUQQkCt5+Vb8NvIvnI5XK1YL42WZj5XZxROjWk0J05rq0pKQzSTlu3ZMMc8jeTOR0Co4JNzw4XAaga1WrlYh/W0yUQfOsQHXtQQ3rRuk1Ie3AdPK7vA5pjTGUjZXqKBCQTCA3EH0Ly/qVa08xx5imq+tCgcqkpkO/Tyaa/c/p14XVtv4XIdBhDcVC9+MsQXyXfLGocxm01zkZ0rESE1ENE5LlwfSMjP1tEXmgZ0krvdUpksnfB1aC1rJg0+8+2v56RevfpzxUAQ7Q84u/bT7L2Y8XomC+U5ZmmE3cK1JgUgFNzOFLiCIN7N4jvqHGDFyy6+CMDUHqv11T68yDJsYXll8WaMgCgd5hiV90CvKJCINdYOOerS6iGb8xcBvVLyLxFEm3+jAGKOpxH7lr73pWonzxPQglrlh7ZVAkwua7NOGCv90ACNLZYcLJObBkRmYXjk1RTiEecjLbVQ+opB2rr5GorwF/1iN7bq23YdkTGu7FLDm92WOhRHvQLsyGDIpmkvPP0S9X/45ans/FHV/cSMknI6FkChamfZald3r17zldQt07YWAIr9DhklvAFrBqrMEbPIwIxzdEUP4CpqEunbEEOfsIKDBG122XWP615uvNV3D5eHj73HTv7uX7HxYKHkEhby3j9YuoNkjxgKunU5BYeNdaNYnnIQo2pNJCr9xi984xvS19hwtQfsiMNPGRh+rLwZP6/vim1Qe4kr+UB5pH8Yk/t8mMcItu64d22BXK13VW8yeB6huu/OsGYV8qEQW64S97XXN66zRgxlj/eq/JkUUosCzjYMa4Vk1vHtLbv1PKhla2CPFwb2NwWZeUjrocAvaU8SyLvrQTHKZNAqIbI7ZDbooSwOLCMo/mm2qxW3TAbOwaKS09ep//G3g5igNNpB13j4iQxYnU1CdfvaAR7T6Nru6cHFGSh2afKuOVZcKhqUu9W/vH19nJvZaIlPDokSrlvjSbKaWmS8wBoUXP5PIl948vASUEBL9+uNvHcs5wRpqjID+jsQYl3tnV2w3OFXEhioOag/LvlMqJKzi38jlGTu0aKSuZ9e1minfg7zaVVYZJZ7liu1fcMkk8V+GJmOWI/6KI2NPYB8/WxEBQPOdufPObxiTi1Qaqi/pWgjggc8MUKf/MOZXMFGViLJ4raivqcaRux2cbMiYF7wM6HIb8hcacqZmFaWeuiAZKims6LGExTPfRVmVIaUGnDsY8S0+S8e+qB8r66ibcSrMlXjCFQJ4StHBxfJIYH54uEhSSGTjukIOlnwhho+gx0XRwKtRnHNPrUZgEbQBX14r2r8WDF/GJjJnHcYCfuDS8KyLoXQw8CA1nf2uy1kReqbWG5byNIrT0J+kEEx0DvDn5IAAgttsfbS8HJQl46iTkZzrdLhWQ7OLEdpZAjJeL3LL7GhxSpojdL3NmamXh+Y55mN3kh36JY8hN8f83gaiwrTJI3s+9rLB0kDjnnlcesbMUxF9PxPTFvwywZjGDjMx4V9UWSvwpDHCRzStJepaOBfMXF1D+K+aofRRwKHSpE+7jzSGLSaYZCd8Sy8+Y/zKuRgSRXZdIC+1I/FP4bPy4WEfwzY7Lxj7uME47dp6pW3x5QyiY6uNS1Sm/oeb9upBaK0e39jQkQCw694O41Ul6EDX79lIL1+X7RcxWdoR9lUbKkNPFv6EuJUQ7Vq8ffj4QvDaL8ixA2z0mJ+K0KeMOrQWUjfN2VWTV6f5khfzHYQKBlBxz2SAgtXdk1Yv+h9vX0FrECDrzLtMmcXnvTvjduoBHpOhcRsrlsh3dsru4j20DGw38vSUw3j2OXdilpDayzsgd782lvZh2dST/g4ZzgweVdgJifZ73bgygzqS1/gClm593YCE/ZiLFJJsA8piVvLJWXt8BPcYMqIxffWQNO2Pklya97EU1LadJr2H3XuSEmRcKng2++szWgw8+z9ZsQ8xkmGh8ZtmrdWJHi4JiiFQ8RYdEtTOFtiNG7IeiUs/5NvgOc6CEiC9Yf1Mbz0DYS9ed4IpXEn5SEd1bHqcnDv07cp0v9G0sn2iqDGBFmkLHG3cmXOZqJ7GaUViq1Iq8CvbKPbq9m6ijaVUCUx9z6ufpA3awTd5oUOvrkSzPDoxh8VvOV5Sr03TLYrFyfhSzf26iJ0zVEbxmwVdDWX9Wf1cyg8CZiydkwg9nL2mArzqz0/QslBaB58Qg4FhyZxnBj+3N6eNyhtgs0OPEBzfiWoauFquZ14hiDik82izZoFHTO0B+aE2iVb8G7AADM/nqbnPPiDSvzPqaOqIaPrszakC0ryeUnzlCONoWTqy75Tv5qsnr4DQ2fYW8EuBsxP/rj+2w9XDtojO/JGPA5JJCaJzKYwSYkj7pE3W1RDARk1zegrqFbzpo93QsMBI/uAnZ0+Oyy01P7TmEMaWlxW+HEEW7m4HvpTbcQwSkZAjgzfveP9dG5bYbHdDGIbuCLyHr9zis6qAhMGzNTPSdm2/O4KvdSPIzLQhrDKQNjLupZgDHXbnrbOVtJpeLZe76HnIk43z8gOjW8rv5VMoQBZcHXCcw1y2KL1uCqiXjijrvnEeG/shSvGu6fwO6bjdzL0Bb82OVZDuvdv1KK4p8yS9LVw1jC4dCV5O+wqVibTO68lpwicc1aGKaH8Mjkw1nGy7UrIv/9Xhvvir4cmqsv7IoU2y+UmGiUiczuqyIwiTXPvMBiweBw+cyzBfwvuNQnF8TuALkFv+zYxNeJt8WGpNX+phCFW214Kk9sk8RGCjEdD3yP7DJpvt2qLw6PiPhwT1wfZfZKOIs6exFtRaq2dHeTUZ+eJA+vojvKuCWhK9JQSIZaXlh51/WAnPuBjGMY3ggZCyuZyr9ZEBRCAV2dO7J8nc0b97zGlaqW1H2EJs/fuaMBL/OboCBRN2uPDOiV+ODubnCgKJvjcJ45xtH63hcicH64+/LhwZ5r+OnYJh53QKrY4jEksD0S9UkNK0O27UTOBbNh7SxLypwHbmgn0dgXrw+XfnKULnGxTCnci+lX0oDD3/Ah8yL9q40TJFqcuiZN8IzIz//xSw9oNmZchsXIwCdlBPNhQ+s+0XPND8YrC3fickWqgUUWbO6xyKFvtrpTwA/4iV2NIAXY+y02LY4kTDIB+i7u4n5zeQkBL1PrEmvYpUKnNUIfq3DtuMRwTyy8AiKWLGlfQa22Y2KSyjBgIEgeT2BMZ0kBt7MfzqM9MPh8ieeYxi+9FgWmlB+zsTtEyAcXQpFhJHdOObFIb6hIxwHzzqEVBPDH9B5v5h/+hbOxTYkI979mxQzGRGKk50uJPVtGuiJ+CU/JpOyRqP1k4RFVv3gwjXVGr/gBKED6NdJdx4+v5vnCh5dqcA2NmlFuTy5sNiGgeeXQ1quvYRdnrW2q+ywqoitC0HXmemzHxcZRz076QKvWmsRxb4/Im1docDHgLx8NyBZv28A3p5hIE7PoUyiD2fmMekTVIUWALQ9OzbCqF9ilRQi5vzKGAl1ogUXOyxQ3OgHfb53uRMI3BWnHoAbf0BQb8xCk/oogpMG9yyZ2I6wRsETbbf2zzwMuHtqk6oM/0LiFdfKbugzRlwdK+DeEoRSspfAXAb4/SXbsnqU36IGeWS0TEd4bJA8CRnbYRPxWMSDz3aiug9e5IBp5AjKbMnOvDY33OxKYiTSWlCQwjcAdIXn5yqtFxmdshBVADTzpwU9VwjwZiWi4ptpBs+uCPXKLR+FkGQybIr3fZf09vXbn3oaJRGTvqm4bdtk9g5uEaWtUZuoa0UW0tseoQh8zd+iEvGj6p/ROqx6vCDym9n0ktqKbl1y3F4Vvz6vr7Wzfsh+RY3cf6vWvAHRv2ufIfKk1xScdGBUE9sJbllrTMTrrfbZbbxbXxbGNak32QSgrhtLHtcIdVrDI0lYVyN8i3otmgV7+VzvVI2pLZqJwIp8KEYUVZ0j2A8x3upyRDW0dR4xwduzbVm187qmQRZozPkIoe27HpWds3BqUpGhM8Ow7Ua1ZKJJ7Jz0L1O2MyVYSWPf0P83NaVuAxpd3GZY3Qv3+ceszUTArQfOqKYaVW46Ys14sXLBtFiilthrEHkUux3GSYOb85RjoN4l/ws47Su35DOSXc87Hba9v/vEi9w/M6G4y3EjYSibBs+sJJi0LfHQikbtNwammFTDUi9s3v59sydwIz+qy+18F5tY0F1yhsYzeTVkeZFVe+e6FggQdOrIarscFZdR6CyGdTmr2xsSCAN/URQvU8/xggOtEfIXFBSGZzyquIAdrWLr6/T1sUuOyCBBKCasPVPTSrCLv3/AbpuPWDY5xkgHi7unAVTL8UMG0pVH2dqIbWPqqmR2PNyTMnW6dRMGftmgsd3WarPBEmCNSAT4GFhgKVFJ9c4SAvYIMhV+O0kHjrPoAKVlzSoWdGGTuOFdklNQKZxdpalvJ/s4EnoH377VmU1HSbx0VGy9mgqyLZoY/kjeUQuITVqCFEbOeXumULg3fbrgmjTfxiZXhqjlUgSMiu0igZnSLihO3+tv7reHBflTYZmSWrmCguNnZSu35fHv4r7ig+dTSJLQsDn9J7/NX9s+yJEneRVSm7tmePvYC/P+d8X+/QiAXi16jMpk/ggTDR7RHfsZVXEVIYYWEAiSwiNP+UF+o1SDcUuH8UQ+qeSj/LeyUO5MEv4eYgF24JFsfHAYhYPSy2U+cLchBhRga8jEXfkJTqAkABc3zgvLGKgDPOCMOXLozG5PQHzcr1ACzvAFVVDXumjsmrtYnwvK24tabi7orfPnwxLIabXIkRn/JHL6efCJEqky50QEUPn2GnVVaNky3Go1CLSLXkFepTu1p/N4o1faY98YOxnNOPYMIq4mjJZajFBoNFXRcEwG/tPsYSeviKgEYEZ0wWMcnLpWHriLgN/mgEsCqEogjWo3u961pJpq829bM1J8zmm9niJIbpM0BvavICx6YYe+uUv8gJ5hQHfqe/Ab3Rp8X+YiI5cqrzDIT55V0+GABSMUzHgl0/lExRXJU9qZoszkmyn8jqoM9DOG+MvuNhevEihPi3s5JNXcUnsAzHnfbH0zLgSOadaEYH2ixXEJX9gBPT1Wiv1S7LXiIBWgIONiSDRXZGyRoee9NJU6y5NdaUgS7Zj791c4M8Fc4NBVil3EHMCPOgmixytxb4Ay3smH2A9PB3Vj5K7WNCYdPunIQweU81J+yIdLksemOgM8/+PgfJGIwG5ShBlY3uu4B9/3V1E2DLW3/vwZTSGnADAaeINwJLDvZm4WFNfKnJ3/OyifKhRSADqcc4Pn+ZiFngDZVogslmoNm1eV64QEBuQBzTC4xixa1V5GE81tuFK0jBwAhUsVE+ezlVODpFZWRbpG/mtbBQy3vBGfZseSZ+k37vGc/1vQsDwZV8sk4sv18OMtcWA233utvxSi1jx2liY9ilOQfDVJLpID5lbfKP6dapXpQ3H4hyTy9NsDD5Q9V6tih61u1JmdKdn9QhiNrr1bpyKbu2OLIvZ+YPGJFARqnGKuigF3qm9DkS1Qu41HfHGF7XNmWTfGc6h1ECIE4x2fiOb8dKXBpAV891f8l2MQqkHKLCwFACaUZlimX2jTLTIW2/CynjmX73/c0SDvghMvme3wMMF0coAuO3V4BCJLA2v0cGaRDb3rbBfOeVKA8w718yK7/DyPPTsXA0MWpoaS2iT1/hyhOs0j0jY96zAhKRqvuAYjrn0Jr/Bpu7OjDHecIvVCTkLB5AdK0G4+zIrfRfPjEnNrC1WwrhZ3mOZd6PofQW502yEBnxf1sTmC0GyuGU/4ntvzLmii/caqeXbl9CgZ254DNT92Wg46J6+iuKlaeaNltLpd8LZ5nAm/mlWo52PJee7EpEPeptVVo5fLSoNk0x2FVstYNtZlzYXQ4Iw3b5H2G+cjhPz/QGWmW08mXcUKZtLRPvLo/T5x4hWIKLBOrk9wMQCwcWDKCwnAlbdIBkiM4X2qrUB2kWsYH5ESQdCerji+IoKpvmdWvJ/fMoQ0U0XGxmgkk6NjJNsE0vnMzRJqoHZC4IkcpU/38Occc1xVsqT50looAVJeoQtHMdsh9em6B7J3xt/yPZxcAbWn4CuLz+6bSdAC0wvCvyIBTLugOinLn3LlRvjl0Wh9bTVUm7cfu9yNJTFJcDYlfiBSTt6Np/jCLbIloccpG1ITN38aPfBiZaj/75tjcuzg1Ax4Yxt9MP2wgSKExEesGqOIlH19U5qFLjh29x1bCpcu9hRXXGG0nAV6+5pE7ZZTDVPL7xS91ss+QDXwW4GPNS2z+pkSocSgSyNseTNZULfmVO2dPQbiRML1Qe8agrXtjWW1UykH1set7IpNzm4LDJNuEQx0THsgwCfI1sVoGvpvVIEBKESPac0k6nL27iftxeIHnMQ1NspmemQg5vKgMUHT1F3yeV7tRpA04WvEVkeXS6KU2PS0JgORulWN1eTq0hwex5mtvnx3nZ3EFGC8NHxqRSBE8pShc6XN6qsOuHVDkZCZpuACCVqXn4RvzS9x9ihzY3DmRYguRKXLV6XEfOFCB9ZwHUUBbby9+1NlqtP6h8LOjI6fW6dHiCnwVA/cclEqPLbOf6wR6jyyurvvJlAG8WkmbRvxDJrOXtqCZ/A0BN8e6DXYYeRWdzsR6DO7jvoaxiRENcb7453t7plE+RKQtdSHI5n5Zs02E0zU2HjiuNQBuuur0hdWIDiWewmP215+x2XaQr/lZNwDXAisyAVcNlUPrqD0EGDNJj6bl/fBtrfqpG1SleJ/0zYy2JrCxYDg41UAgIj0Cdg+mZsBW0hEzWv/BREe6e9WJaNpCxZ/DQ2B2Fj5Ar+yOX8U11XYc5KFJeIOvx4dpHwSXbX7ywBX+fgUZTUz52q+WZPUVDZXgGAyaccGCi5dIrFA3u23fl5yEjNk1H7mWACUn905G6VndMoSkZHOtzxvWuyVFtRXQJgeTq2VGJcYSwedgnWG08zM4buDeQVWanxblbuWZXp5ecc8V8VrZIguy09INZWCkQhfz2fuC2YVOUj55uUzMA6ZdMyHPT6mS+A6EH+NbNU1xVPwEZdJRsA1d55GuSHlO/o916J/paXpkKnC2kuasifPJPPnsxm7pjRhJlAK0Q90XaVPNhFKik5ggSKPpXyY3az2gGZGbmTRyjqVyhelHwHaf1E3VT5AemB59S4T8aVSEIJ+2fGRuUVXrv/dvT3+vKeYuOXEcXcq/JHtp557iyhZDnilDLBCWRz4tQAUNh2S5NbOlWPC/aA1Zck5jexNn8NB3bf7d0PicsobQoeyhpNJCFfImdur/6SUE5zFrsCLbMAVme7PGbyEJA/sgjV7YV3z9PKdmm34jE5hNZI0mcys/JQ6NWWoYIdOei5GU+/WWPF3Iw0m17pD4UjnTQhxUd3Pp5xIqZoGdlDhIcOmTvUsEA6ojBdJc7BjTtXb0v93AQrZdPF7BJ15/2OFnCH8dbc9UJ+PNmuwEH0ctzobixRMAnpeG7dEpYG/gruUlGSh7EXkLDJLKxaSWFWvbL6xjfWDvOMHPM1i8xqImVEmlmhSx6okDjGcXz5ZyMAGqKKbu6SaVD2GvaR0aTYn5giBDBP/3fLKwiZqxcxxyyZ6ULRzwT9DIl7Own6FyPK2AnJIGfhmfcO2iwqS5q0o0++5YHbwELRMOcnAN8JsVdYMcbyJha3ATxrFzsIKtoWvVeYK4GfdWde3Bgqpg5Hsg6INEE8YRgX9L1x+E8aU9PPvYpyL7PECXq9NXfUQH1AHmZYOXmM1bPu5QzUjA4guLQ+1nbNmJleGbumL9n49uu9omqRBoLIKj7u0In7P44cHRPGhiBzqjYyicmYBH1ouQ/1DuVeuAOGH5ccmT3vb9JQTXpSWLtwfot59D1qhJW5rRcX+umXRqrxnQ9JjZsr3+AHXxGiFpNvo6OelmK/Uw3eJD6ALZxlF9LvuoN65dFVPJYpGu/4tvzZw1KiQtbofna05fQS9nCbfpLGuJ55eogn0kJAdKmn+qPe68LdHb0JuMr1fJkpczgYk9qGOBfGbabRMvYtw4e/8ppiK0ufQniikXL4DR9Ymu4t1IpRzeMJW9Pa1pD633b8zv0xz/16Z8DBO4P6qIi14JdkGA91yyNg+YMAOmIU0N/Aba7bE5Q3ccyQTTMMFtRY1iOyPDP6tHhHm5RYFKKfe3nWS5+gsq1tyWhqhQdnZqrFEnFKstyRATbzv2oNaxnbRrLLV1qtmg65Ncl9O7gjhndOimBV0gZFtfkWbhwjBpYtuh9lLCZ7Z0DqNLGyGRgdZ0tHqEK27qldslOXF58DQhq225O4C5/P61lskDuKWPcVp2aO7y4oJu1ns5K2wFVAOyRuiHAASozEYAqDXDkU44N6NbEYXWoozedrDLsBO72mn8qs9HWNP1B5xmMcxC7CkZPFeYZYTi7+LFb7UYLjVztSqEqiL1yEUjql3t3cEmOwqKXjHLzhptmtUr91gZptkmwUNTX+EHOm6HfTVA79GYs4ALEOn7+dUBkruXBDiihO9If1MKLnEPZz126ZjLyZtyTyKvueCD6JuvRGH6ZAxQIowJezuAtJjD5flLos5UX5dWzl33RGEYaiiqyNwEB2zWgtEnCpXFmsd4f69oH6xvr34evwaz3GNiCyKlvKuIhSfrU07ppCN93DmWlO6w3tOWbk3I9uoLkqAPypW0L2CVuCCKB1ayQAxmReBN7exVYRQ4H4wmPKK+LZMplDAMfryU0SumwLSr1dw/cerCXmywwLDGAJSs3yfXWar9/o4l8ZPqcNaUlehNoVfx55mgHjN+rjm7hAys3X3oBfnfoem7UA384Z4XZ7LTVb76HJqfdXZQjrkbUUVbrKiR7PgmYwjoU/HkWPx3SolXW0nefHuxfedNGblrmMtCzP8xz0Lf4bdKD3Eat9zhUVzA8XlEGqlQrOa9RhUJkfLelAkr2DTcVFUiIbsaVISY9PR3wR4z2eA4ZXq81WKOl3KCT6cbE4Pda6qtNa8wcs/akPQR9ADwZQ7TcCKnLpBGN7+J5mIKMPg+6lpHmTh4lYvxguQPoQucvwGuuImqBy0twImvyXvZyp7XVGO9rXutvi4cZyUvv7t5UKm791rXLAJ69jK5R/zdUt0100OpIADgY76+XIFxJcqOvgT9KeO0AXORNTqVVKdidrPvJGrOgYRJ5C25VweDUOVS4+/e1NwSwDACftCVcJLyh8IMSySFDYyErDwIYb/tqlTly8S4XV0vEIBX3avKNm5wdOGwP2EEL9qSuHdX+eJOfBW1dcnoMJSvu7LCW7WfAMyya5FGlyQWhhHbifvf8uFEEpxOkTXH0R05YGuLfT+AHQ/vDX89LQHqD5QfJQLmPR3t89C/29Bll3lLIMa/s7A5zorl88jeGwMCd3LuCN/K8D53CqO3C3qpSynwXAFEN0FXR6JQLPs0z3W/duRxTFrLkdulMNsfpiyUqvg2YpSJd0fK2uJh2v45Rh4mRKAfg1atvw/ldH/jMFRzzSUEn1WcRHm+czD5DSqXOFR4gr2v87bTtEiOEieq8Ym05aoV6ynSflsjRZ7snh5+UfW7UBtWm7VTXT9akBtWPBmIXVSBKLoJylkMwRTPLzr4kJhDSQbFjcafPi7h1HbCjRgpIZwGbYtJFFKI3Zfn7I2Zz8DMkeoHG9ObxoMXbr9EgO/G9OtnUQ0RIh01eHehiA5EYaHiHJv7PA8xLLsjbXGqGzCxvd7r9MFAGV9kUJB+rhlWIux/zzR5Tn0zReIh/G7JJqmZ10c3dRwujAqPFXRjZrh+KYSYVKdWCfjH/QBx8WoFLx3dk5a0jvtMg6KhuWbwDtQCX4Od+BuRznHBgIo+2IfRknsa1Bu+ynrY3Sgq4c9ZN/Iq4vGfZiIJJuDDOgDH59ZRQjhN4s0sN2/pv60CANMDUKkrukIgSeNgB2heqV4MNsqKaTEVB/EW5bMHtkFawJ+E4gitCe7HUaM4qLs/G5IYhJNmMuzCDs9JiHcCWQLjoRzOCWFsLm5oHfpgEcuRfZFHG1eOrI2arqHGATzFskxYUR7FLKI2vxlqYDVo5urNbyZJCneMsKUh36IutnVX5g6hEgfj8EMHB+yclzXikUnH1AO0buiGGEKZ/YkEFhqUonk18vfttolQlBHo4edUh3hh82b9TsR6M0mwSDbCBMXSvhPuWMKDjWrJfi/M6QP2aYMmghqgcvA0WpMEPjgtoDH47r2wPGfCT8Df7h5f7t1imchOC/eYsZlS/cQAhr2VTBnmFaCeIED2U10DFzkfxWMetaqaVR35eYfXjKXAu/wQUfzSchJhkO5rON29fYGZtG4dA4zGGrX2kvo2z+DnjIIpNtDy00uMJIDerxI73kMXLu4a+cvfeZdWaazCzWHzwcdtQopx11qkCVI9HtFk9M059Xzox2+nGWDeXOBCeMoUWtCd/XQVBi5qq6I0gjHjIjl/bx4Iop/PVa7JC6ssyCjvS35gLarsnCpNrmVHd/jxVvF63blY5WLXIIKXbUiEy7t5gBB0wVWyvAhhveDpTq8Q26FAQyZg2ioElibzj/cLsOQDD6d3cec3XkKzFaCMGb7qn7TeURSItrfuodje/EFf++R7yWeCUWzdFohbwH55Qn9rwZlQciStIF0SauHeK+E7iByWVaxnbpQB23XEJwNoXyUUZIveinsGChJqzLbnGdEZeHVavA5pxJjn53PkmUdaKCr3x0G1Rg9hcROKDt3xNEhJWEjRhkZ+/+cT4oHnOeRWqz37s5wZZq9ItDldykTrbxugsvk7uxtqpJfEFdSg36PQdIVGRX6sQLkFoXAsVdyRfgUfG5djW6/DW4NXmPzkPOaBIllF6Tbhmygu6Ah8fkRRgb17aPNMFuEQYQFLJ0TitGLD5oo8XBx7ekQRmtDPz0VJM3R4coGe6rA2iUOwrA6kOt01Pmbe2l+o6MdlFSRi/pL4zYI76iT9z3C5ovqpAjEWfmm6bVkkV3aTn92d9RGiuHyVBKv/JDvQWzGq+oP7Zolxbbb1U/pMQuOZDUtq6RnYkGZezNnT9/CzTnmSS2IrJ6Lfn2zZaWIK8EgpFxqa8YfIXjERWwQ+vaz+F1Tr6j9yXxzjOOrUd7z4EDYbnG06GsRHwB2yJbEtQ9noEOzVjpBzOmWuCt3ez+0y5z3vZG7CJriUh/RpLWeTJcdpdI1SlatL7kHyVOBS+0CZwExfRyoB/56g+L2fYY+pDF+WnQQL1BbsF7i1OxgIMjxFzPyjuffrSarlZqZuQ95FnfUlGuuFLdATNIeAswi/NtQyt5Y2TNvJEqjVeXJDJmEPTdQfbQ81X8685IC3eknGkF6TJcH8oTKi7gdHBbHyX7Wiasx0GT0ffO8XdvTpBdJpk+gBn11hTqlvGokDStyKVP8dFz2TxmCaygvhGzHV0yRwlaAkkIoeWL1BorhBPPLc1H9U/9fELCMPcz/gucZGExZ1wC98wEkaSPNrWhXpsVcXaJbhGWp7ht7LktfqkdorMvkX+SDsJqLMhyHh54ncE8dJq3ekpXrGloyF83PJ3s1jlSJ6dFSMjD/zOJQeuBeBHLtSvtYFGvNNd5AEj6RLi4mEMc02yl9yvSYMgGKSEQvTTNPGivL1fJWMlajYDjeW7FboC78KeVUUMIoF4HCQIlXmcnC1jMp3Sx8lYuTtR0Hte0jefVcpdACTvhK2/nwjlYMafn5bI2Gzbqih0stHHGmGi96F5sB/Wqv/30Nse0Q7S5VsekxCbVtIy8VI7eY4W5nZBI+iJRi2ZseIlR4SZE5dQ7m2J/rORpgjiPnkXS81NBa7Og3yp5hMN0DcMJIeQVwV/vOyDbip1SnafmUcEb561+1CrQVRkbKWifL/UlY5xzpRY9wFwI59G9YtAY0wUWHuerVzTK8OC8zFEMuKD0Q5OWaoJjxz0hkUKWfmvCQG1KKDYDEF2dQoXX7HUwZfn4Hu4SkQel+zs2/qXEQrqSj9zifeadgUrbpUui84qEhZxqiR+exaCzAaZnZe1IM2YLKf8eRMPqFD2gRpYS6frnQEqGitfFVDSmbBy9stA9RabsAaodt89UkoD8NmHmLdg4f4D/5CIJ0uoCurgZtJqsWQgdM4IVd/0NK2YNb75Oivc0cAG7fUGMUc3Yy3u0928a6PJ+u7t6ycvZHGZ2y5c2dg9vzpvQiLe8x+yltUUMykg9G3UGtw0QYRl/dqmUdnoHpQYzkn2l28/XNP+wggp93yhhcaTeZwy6h7klhFmfG95B9cNHIQ5eoLYmKYsoVIrarrNZUNlQc3ElQEyWTT0orOi6TQwMucm7EOfHuseQVCv5Js4hpFq2no5T6N8ohupBb28GQnkdDa4kR9TW+P3UPBGKkbQbEfSw/Xhqnu3CDIyB3LMisHGV0GVHdFhCxXn23zbuSQZiq0JXImQ/t24cY0YdWoO5Ssd8K7kEOfoHwzYOH/XMHc3+NADmMeenn1teEO7e1NFrCbD2v+tlKErYWcDFgc73XW8xTffJw8lByvw6Cp5PD5bpp7M010B0aRUBnDFUjxpLg/LPDnfhydmlQ62WiZaZBrLBMjYvJoXVzkXDAlAuOET/6H4CXTqtPO8gi2dau3WXG4pPTnf307K+BTDkX6fOwgCxrhauhaPVvhGc4uV0bWAwqwgCAxSe1XxvjGoLb0k1nO57cj/mPzJEOvrgB90NTHGqyyjsvlnM5vOW3ELC2v/jKCSrcDdjLs87aRzgB/bdbOiGjFNYjpO74NuSxxiDqA0pJ5G/WU9tEo5WquhW8XSBLyPU0AlMfsvX1HPO+sx9qDBY30R17gSyzMHBHEi7gg/Hi2+3lz8ivjnRr3PidoJfAU7767Ir4FmAchw6iOB73UKZDF/IXF/hFTSo7JXNQljzJXIXOoi7p/V/8Ep7dS+Dl9dNEwvl5zokhk9IfIq8qraf+EEK19wN7RluJHk49AQhAkMAsLSwI90BFTchGh+176q/TjvA6aK4a/kAkTud/YgAfV1m1t9ctN33KcBCcKJ14EBWptTTMLLlSB2RxRYVl5gM1vh3t5HVCbvP2cAuuOkj6atO9fqLuFxRWdFFlmgHsnqoVG0lfBRKLAdMu/cXBesnHPzbwCZtb0ZB0USBI0XTcW9vUYntmwyNKkzs1hHyWsO5pREmU4uz4cHsa3tVlv+Lhakde7utT4/jLr/lOxK9h6bk58OkFIrRLUPAVwHYi3Wd/h5vTGV2FuNyJ8tSWRZvvRSjHlAWbm0yyi9yXmZL7xDz7/4MuhoV0E5qMVcbYvBrkK3ZthNuA9CuN5/RIXSMRc010IauVvR4D7GBzpZM9bde3L6hJpw9zsTJJOGdd90s2sagHwF+5+vPZ65zbzVKMGLl6eUZsq4bI9i90VcEOK3zv8fxRIfkiRtNkrHvOFwKaBrJHHfbO20HALAkdAbKPNAxxQJlLkQ7Dr1YmbR/8ssy+jSRbffo9YYeuqXEYdN+8AnDmEU9SJSQCvbp41528vChqZIu1lizdLrd25WJxLvqVNaHnJubLlWi/KZJFke5O85AZUBP3S8RQMZiviwf5ajpI97dBZji/X3U/fffSM9zsOG2gEc+Pzmn7LEIwetXPkeQnqRN7mFRh4m8F7YAGglbi0JfCAm5t4l1nqn/HATLPJ3Kwoyc5v12O8VbJAY+74j56Du4SNbakbCpzKKaPH7fiwn7Ylw+uAsNapbt6MUwdAPt2LCBHBqddBuqCR1Gr0zLeSpuXcMwnLmNEDOa1wqjudaNQ8AIDyjkrbdNEmG4iUq3aSAUzQcjHmYPxuZGufgMIMICZ3qLkfirud5wzsbZSxERn21imfqG9CyKKi7Eu4+xNWTxctyEEL2HhYnzO1QtjvfeEGSCOyH4usiRw0vccZBhVfTskSry9OQpHpfnbvuVKHxJAC9bq2TVxwcgNbx2ZiuWu8dCg7fkqof/m1kWm9OQIb/Bdr1fheN34BD8AGFaEaoSw4bUprPdme6ERsx6NG1CRSL+6OhgBplLZa/oPvaSielijegxssdJIN92z4cCJsF5bqyBHE1TuC14eWW6gTMEzQof+YIRLHo6vgFuq7zRfUl4YUj80L+VPI9FFwXRPLGIlyWPD3QzBg67Y6aLyezWOohbK79XP+A3zMXUg6Z0SBSrJfXPJX1uvIVmUD6mYU8ZPiLtS8DPGsfKjOpDUKwkwn9oH0g+9zdFQNxab0fzrsr92lIA9+3MaL1DFFXucK1iDvUogVbz3tc0zaDlYA1UUpl3kqr9jDygLsFISrB2FNof5QCy4TU1C73emwZcXyf8I26eZ5NVr1DfwDqy6XRXuriNHMhsp5h9cXm/8HvrEOCA/uBsJsCPda6EaQn8yZxndzNBkin2f8mZnGO2nJ9t/uvhsxvL9PMyt7umatzfONZtAW3FYdApT2lSyOea4+C6KBs67U9W+ZQmbpY5Hr5RU1PSPAlB7We32oC++Vx6s1InGYmgUpu7rx/4rtRWsJmF+z3ZdVbNu+LpJRY4f6BNN+fEzIO696NH/VVMEoqxbgzfNd3z2TX6Ss1nCONVIBfUIB4QP3Dj7ZQxjn3ewNPRCzc5iBF9Uc29kbHYVOJEuDa9JFfXq1uSFn5DW0rYvtBd1eSvdfY53l6FWeCyAT9mx0vtYY7hjcy4/3zS+mgyVtrz8p7OSi6g297/yXk2UjpW+EXJhuZ/ynKE1lLmQvBBKPTlMbTkSFCmqstgpn0usZqlAathYXXvhmNNuob8NruufQdyJVHGGj2iSnyMaCiR20jWLlgOZcMZE03cjccBXRA2ibip9d6FItzVm9zYw4slJGCLFgLjxopp0ALJF3ZCYb0d8JYFKPb6OUDdF/2hLwC/bJ2DCnSt4o0eqCg8C9/6zSxTOC4Ge+ZuzXBeXb1AxDMWPkc3zMjrZD+cYnsaPqVu08l4KpLOlDN3La721OjulZAcUNQ89NP7cKgYxmxNzNqhtegZCz0bfAr9Q8A38W/+DOWlYWVu9bK1xajAsw2k4YGNjbHOXAZdBrrU1AUToozPj2YubEFpiZaIUCd406TnCrqOBIFrlVGS/vBVFnUTr211E19IjMLmBPlWyuIH+VlXb/ojCCaSUNUrBCW8VxNwcvCP5FnEwqGQkikt3oSGMUzvsOja3+EdF+dwWTNxKrcDv9OMuw93wazU2UnTn3b1FNZXW9mDkXUSa0KyzglaoitB216AjIWWwPbXfLaSfx8xpB3gR0gyWDiQp5/RmFvzSUQVgBNWJhLOVdV/w+dPpGtvcucW8L1RBITjxjIVOG1ljSVWs4rJ9TeMbIVxhHN8yfkgg5hjaeHcpJLquwX7ZjD2U9zviZWpE7MiciEge4Vss62hOSry1BjvcSg5lIUOLnxLljSXzBky4P+dHfNcy4dttyThjdA7B2UtjLmEpREvs/fGHn5XVYCtefqaqNiZYAhR39spmfOJnXoYUU/upkVC5whgxdguX0RObtWvMZWThCAT3eNEA1aNmK2s6WoHMdY4TzNilLrPZAgg5E8srHFQEL29Yzl12bTofCWT4Rts/Ma3VduJ9hWevj5a0bnJs23ctFQzXm8hLKlVk6qSwOgpvTuFAKtYha8AxmOseM90N9QpwtS8/+viLgxi0q18N0Zud0Njye4LNjlvK22UR7/ulmIzHcGlbJAvruuBCgFFxiZ+ilzBiiORfncdBtZDvl8J/G9X0E1RGeiKiwwXEfN6AqeCw4aGJJauQA2Qv11sbcwtazrjFJsyyUsdiEeGglvIiTlmBsBPYe7ZM6pGpI+03j9LVgDmZRt+2ksuY0Zs/oZzYq7co+e06xFNbAu1VLiGjNVLG+vsnIofyFwS3pwvmWLWNWhDgS7YYieIgy8bg6UoH6XtTnDN8yx5cbXTwBHb+PVAd+g6qjAuJUcBYcqE64RJf7BCfPCjIsBcSrFxrO2QtMOZ8ubnNA3wLUE7Cg2+b1pFHgyk46i3Nwj7K401nOa2fvxqmeH05ujcHvlSbNWS7MhuYypazzBhHOOczJOy4I85X/Q5bQbPwE7vy+K43VHHBoEa+LcsbQ+pXUCLX6RUkgtve3/YZgjFS2J5KrvcjD8GyOOxMm7ahWR916LPnFrM4C7bsjgiF2wJCj6S/Vjaw6zjXWaPZ9IWwvqM00GNc78GbNNfAYxpsAuqL/EfvYhhvelf+J1THpqWXsbGauIOH9Vtl2guupVe31W9/reFCiLcyiWRh3Ji2BaZtJvQ8f3iecCwcIpRLyOBdXlnJaKOlSY9uRRPdYVGHppvqI3ZqvQj6bh5FrH/X1wfeiR0Db8weKkbAO1OnbfgWNr+zQgxQk76HPLcNVXk5YN7gKeuwE5y/yaZZAVmEe2DJ16TjUUs1VRdchSiTGaqtLOPwmL5mWjmM1FV1RTbSOuB4wclVvlTVI9MpvMjoAA16Im2Mrv5M2DuEgeaBmIzYZ7iDBe03BbNqqupU0PrTa3HSQGTkiK2HmJTymbCFGTUH1WqGQd3/bZLBRKAns05cE66ZHynAmyoeNF1fKyXmfl07zjEK34l3eHQAj1HARkwjjv4FXukqEvkKEZ8/z2LUdd91bPdhO8T1tHREu+9wz9ewXZjaDzeLMtbt3mCrs9nH/QpST824bzJd4HPBEa/R1mhNxLFuprJ3/ma7s6avIkblRLzVwxLPYXoBGn8gnNOn+VSAXQiGsBBJc0ORMiYCQm3WaET04ssXkIIPtpCRuboW6QmU3fANCp/GAvtzabjEPPm7DEDy/xP3/hYt/B/FcRaH1OvmqJPO5fyETWz0HglJ3vG5Lt9xuAlOzBuGomuID/HncGxqyCmyVHp5xfPazv3UqnJC2rbJZ+biafyu0xg+fPkipUYlvxDEoHaNuf4mRY8pCh3Cev+PsRBnuKzEX9v7OoRDjdqpRwmjsPd4YjQ8oBDbxACZh1g7hhiBVXx/Z4DoSSQ8kje8FKbSzmDk86bFPAkJ4ffdIsPIyIi9tYYv7iqkXPCHeJpIiffz9Zt8ll+htdsZ0x7groUMLZY8SzhBDef/NxEwms42Lc+EjKaiL6gb4ErO017hwUvYzGJN8EnXmWmq/GIvhE7YfrZnBNUOGSS/a4T/XkHknLCYu2D/P42iN/ERr3vcUVZj2iWaknFFAHGbOq2wsdLxo7CyofpcRh8Sy7x0N9AJ4/IFn4b7uRh3X0EmDpsX2nxw4MLfsU+1Bfy5spLGYrHZz0BOXxFjceNdjTyuBiBQFTt34Fg63t5nTbLx8/78d5a2ILcaq5zDKY+/FaBllPDwFz5UPndvkf69H1gtyTIYIeffuQx65l7cwsfoVOWgsEQxSid32LIgZP68ltRgQLcFHjQn+Cp7UZC7eHlrryaNy0ilynymnDftxdAP66R5n6ShROZvon6Wpz2e3uTMNJyf4jMq7A9cEgcNIUR/SHi2i3TuFix6VW65ubucipwOFtVheV9ILUZ20ISicuWXeETQHiGt/U+PR8A4K9WEftRuF+1BBpz5Mk6fGEHAhJ+mNHE7Lqr0dKCM9Od29YMe4p3JWd8JqzkgXNDhQ/rAUFaTbHhv8tnK/p0mYtrRvMBAlQJdFppNBPoBQ8Oyy5JA1uPSYUVXJLLSjvgGultAL2gQleZcNylCd62FpPZU2brzUJ+IiAeOAprjf8LttIRP4fpLNbvss2mYwDJ26vSjchEPNB3Xf+z37uZSeu59lGIKxEgxqCKq58VxJc5FkKhIixIGnJ4TtseUOgNnoqt4RIUgi2JJ+kwYazTKyy1B91nO4deLYTHtPqcvSCD7RPElsQ9vWvORBQlvNIumjxl0n7Ivt0aNrWw71/Ah2XOnWczfvZSpNCH4TvoCKC10m7LVhwn+46uMu0LW3sktxzxWidhoC65TY3EUEeZTNFuFgZwgQtTBQK9t2wlI4oI5J9B1YuWVym8jFmcpi3DumAMuzhURNI8B2ES7mOS/63xSYYjKIWldVrDth769haT+5l2bt/xxjU3NsVP+aj+8to/XgFyrCyi9fZVW6KXr8g6wvYg3At5MrRyveDr4xJqcBzRrcCZWZhhvI9IT3sYAnrJDAy9XqkB7UeJxxqZPcDsbn8EEBQnwyPnSWbPlnZVsO0wXH9+Sevtl6vGrj7bl4d1trbVGRJlJY8TtPjoX4EchQSn0qK8csqz9Sq6ezU8JsYGSUIWyr/UZMIpqsEYewbWpQOgtNTM6XmaqsozXEpZWz8hbgJdgSwN0fw+GrxXamnFOr7VYCdqjTl9cLQ76fWZ9zAV41romfDUvHEZcCN2/SN1BznFRg76Ho88QXg/OR91g2hV8lKgXhJTyWbHYJJT5bf2sVUtKxOeUCkjMf8+VXSiRgP0ls6T1536e/R793s/XcTzmKhH2pJqHL7qsCD0zJg2U5BNWPH/JwzX1az/0/2DY+U1yBUXdosOUmneMaGfgS8B+GvSajNGqYyvyVCzVhNaS/aP5uXqY/OXiKpMVCQQKwlKb3CHs5ShhOa20GBcdKr4LxrvLKLrZ6Ytx0OE407SWmKejhnzUxDgmvDI+zma6155zBXQPnxatn3wYYANHPzVb1sqfffKSI+wj1h2VpZdK7+olNKUsC8Eax6mhCeLQXr21+e9xtpllIti9mQ8Pjffld1st8Dz8QHIu3S/dGBQj10wp7Z3cbaM3TW5zf7fABYuTn3k0vlRwCjmDoSqlsZB8rEd3OnFquABpvqu7nU+2rpug2UuhxUpJG+vKHaSu5mqmrCmdEnhGCMH00i1sDOInsgz1+hNJARpVXAngGUGlVvfI/wbvjBAWkXCiv2tDOOqNvqcQV6jwF6hV29t0kFj5C1zFe4A1hXo4C120Ak5KkMqXW7EwIwk/RA0a5q/tHOnJf4wY4hT3gADu3GA6JstvVfH2eJ1EmTGJVh7pXjw6QhSh8SBt+/yWSNQrcxqKhZdcGQxqbDr+ri4XJTw9cdR4o1PadFAm/63oBb0ICHSNyrcGZZLzHnQepXO8uDND4A+aibyVl/koU/DOObzdEHD2d6Au9sowmCyex8pGWAh/+Le+3RmQuYPxdrBroR+j21cahV8YTPCIkg6bPuNsd8wPyhme8i6P3IyIx/fPOcC0BPIWzSrJRGodtksWp9WB3EaX8vjZ7rjrCZjTRhc7guCwPeJIeTNBp80wTczVLLnZ2SLw7OrPLYQRHnPG6tj51nN/dl9HBDVo1+N0RxHk+VDhrUkUo9Bs+2tKAzf0atSbiKYcuNs6Zpyo1ZOH1Z0mOieIy6tTfy2t7+l37ncS+mzGJeytZFSvNTzjZalJyyXHgGfkgKqkcjVosg+ZAlKXZRMMZdZymZzC8IICmsYuNB8bXpsm1vjXxzMtgnigvRscFgiyvZHXO6Pjwg7jc0N7v+lqVroEgZ1lhQTvqgYnSjPfwkBzFe01WAts0JRBEid73tN8k2PsSKvIb0kO8suZxxTJky9UHv2NPvJHSh3jX0Lbf2W4+zEMY7qjywQenaQTA3cjQNn1z9J/uDzw5x9LGFGmxGapvZawBDa9kMntuff3RKclidE3CHdxlp+TwkArK9mQc/IVMdjmYc1kji1UbCMpN/AliBvvCtY+vAHEIqJOhuxmReIVd88XPNPFvXR2NNz3GEK2b3a7cx4z8s1pZECCNLI9w20/x9lXHCVs912N1kYN7r0KiWqowbG2072tUard91mDT2pC89+AAniECKdNYmqKyHggLlYbeWJ02Z8E2h33RPSu38V3neoSBJuGvXBQHnBjzakv4ateTmFcCzcFuYfpyiJrjl+eYZE02dSNaMcWz3evx+S9XV5CLU9Au6X9u+zJu8EQ3V/8UagMBfFErH6KS4f0PbXB2GR8Xim6YEEM4nVq6q1a6rGOmfBbQU273S75EaDJ3tb5lsiS4uYsO7wc3MI+cUmklRQfT+vaib6D3d2pKn6wxmainWghAdUDbXOxrwY058EEBFoyapTqdhHA9olVpZfT6Ebmy/qzPR74s0WPTJHD6dIDsYQoYAIQmhf3sFvzhEu8KD4KFVBozIrcP5l2NEK5aOLK8T8mUvNwUci2VaKYU9z8Ei+taD0IWfxOL2zpfwGGMY6DRkcwYGArKtlsgDCVJnLQ5zteM48gsZtw9iv/UrqWtwCVf+qq/8tR0X8Y52BVWi3W72mAYNAoyn0sajmK3KMSZhkg0q+cpXkv1S0kzjeWixAP0k8B5WCv4lKzFhqdXZtQl7+J9Dq127Wlous3bFgM+PzDrCU/B5Td4hrzgP6qnpE5OFWHKUpK+EkzHtCF7BeWpQiJ6+VMEXI5d6kCgFTsZQZJ66otnArN05PIpwGPE2oRBda1zuQtTpv4JydS6Y/V2M9hWvkcxvARui/O/a+bxMYB5cnemC253wd1aaeYcXfs3QRXu4eHxOrDo67I3peb3YnD+4PkDRl4qv0jgG4bJKvR5noZIwJvgsqgBE7+rrw3Xo5tOmp1zzsGGXPlDQcU3v6oHIVEwTEtzVYhQyHfTqsLTzou9C+cyQd+hjca2Bx/1EOTZCUOGQILbWJoVzTBoqivltQ+/JflK791pgyIk97xsrKLTRP9uCgop3zkXYvpzXHDsMwiBNi4bxX62qppkgYSLYzVByaL2MaQa1Ijor/vPaqvgjur374C66bW3LYxi0eH5/9K1Nfz0isSkJ3k00ogFUwqzHpiy2ASJ68E1okptPpxA82aWLsj02FHd98bPdPNV6CBO5Cg/iDmOaUXhXvs4Wc6aSDoXnQ4rlPes3nYC7a4i5VK+fnb+A3uX4l0y6D+djaB8RfHtxOEUUoEQTFGp4dAokmvItjM/FVtnUecI5S/a2PSB4xntTyBjde0EzZdxZqMosXlynu4PbhtqAvAW8poLdP0qyG3+cXn2JUxXJwAl4k7v/mss/x3jHV8TH2McDGjWzWA8Pe0+oDTbfaUO8A0oWnxf8F5bZ86ewWLVWj/q9xlFleODmQLAW78fRvu07yxvzfxQ4pU1//mjHUad85/j3oY/MAC+PW/U2DXLJXBGk/rIx2iEDkqAGH3zdiczTjWyvMpqs3tpDiqQwshwBWPM+y+lKWNqsKRZL7Pd3g9dCnCZT4+cgo63QAFcVPrn2cIgXwrBxFIrIrOgwAuaClZWXr4gC8fVcVL8EpTqVJUPtMiCdf7J8m/rTCyBk2kR7nkk0ERjOOvGfZ14g712/+oFziCfcw13cZDteykmpFx0n6LAc2RV28KFJ9911Qbz03Z6SYfoV2gdrwQJqVCMUAo5JMOtKbL03On4c70nCXLQ+GRq08uhoAhkNbZX2S2uph1k4L7jlQ/MG2n0peUpA38D4Qum0PED8XCpilfHzrTLJdGdmpQ4gtoc6egardatLd6z94DLn9CybSBSy6IAr+EtL8HgEgY2WghN/sfWTPylKUfXQwIysNs1kioezRZrpZzL5yxTGdVnABZ9ZqLJEsCMBI0eu5B5fsoYyXU7cLTnmaZ8xNEoM1LUow8jZMcrZd67bHZar1PWtYJ5CJM781PHCKZXTMzS7EzxIyWXS5ZtFRVkJ3Aa/3643H+9Z8sh+lvLcoboqgcTVFlJSquNzM6aNUIWHgnQ43JtVPuWJVeT/4UMCA7s08HYzqzyd2mfxFE0K+JCAsp+PShbo9G/9qny9IBfE9hcwQvfypFiKz8Ow4U+g1hm43mdsA840+Zj2aIbPArTB6LkC/i+XPV7fl3Hr3pUA3Wo1yeuLotAZE3nIZ2om4LgOCTnyYTxai8lA5y4ieNj3rlawObCgykN3QAHG7bvOsCLFbUwOa5Geeg2FxAnukINmjSwfveb53DvrkMFx0KeqDqHdnekdQpgI1SLyi8UHXFH1qcgDzEFPdIht9A5usxEreqxxVITD69db8h3+yfiho6VR2MavSziStiCOx4XfisrgL1WbOU5zzqKhZhWSYShKX/ufnq4IeG3/mKoq/BSuEOR1YOp38au8YW2bLeynjmsrzg6SFA25rU58+pPddHWj1NJiZ6VWY6OC5Brxp8N/CJNizlmIvgu4C+vFfzGXLjdYM2akSz8iIQ0OkFSmsy5P0o/fA2ZgRl9Kf95Qkapa7yJeTRXGH3XWlZZIdUhGFlR9bnLsq3XFy+QliU3ujBUef/IyAMthUq7S32DRozb+aFiIMT508tJVHfIWNreycVYzQJ1mKwoRaUmBXxDz3yaoCZWZwpTl3WFFzcbeA47IuxS0YQl2IMUY/g3OEhSiGBMB/5/3babAIYfXjxC01cqC4OMDZ3rxe94fjQ39SgvLFB093+PWAsNojDdVGjVgTjusvqePIyfzP7AvnxKO/h0Kc6QJokKHJ3OA8UT8F3e2kiIjHWeuKa8byRCrE59x+6PhLz86EIC9EsErdMmUKeSE0sgP42Lwydfvm0+DUegCLnqkKkWEAh7TqA7wIfcMxdyzTC9w1Rw47MWorVu0Xl1BogoepY5RHz5wS5VkSy/U7/KkRMJnHBlJKWHxniDR0oEpa5UEU3jET3QcCd02n0+5Jl8l96ZqH/BfvekKI/IuEKWGaYKNaDtZ5hQFq9f/jHMlfc/U9tMn1WBbchsHyhWHOoh/ZTLKhN/eQotb+hSU0oE/3ep5EnMYKbYSom+n2cgRArKvimOy43Ip7+3+DyZENGIiuMYgSVmTWC8Gc2b6rEm9K6zwmB40Fd9giYyPDvNG5m3dQf3qGauGwgIK6H6DTwKxYcc+Dcgz8oFEuhqtfKez6eJyXdwCetrofgV01G8ppbJEPjC4G9BH34nx6sdp/lkZx0JQRcXIXrc6/j4bfWuK7Y45IFAvnHGFcw9nbKGhSs3S6QMJL6dyMgKSYw0nIazXyBA+JkdY4600fsrnhtL6dL4zclmqF/fv94kLBm3GzR2U5FgMcA3mIgxvqRIukDXwYVqLVFSLba3AKpFNrQ9M+ensykJSEB2GhVISxjbOuhnXaw+6nPsjMxWpr/Ja/Z3GUe/HwyuYC5yL/RzhR2EenjHQcx8/9QxM0WAPgWLiRzzrmcpgOYwDsawNp1uQ7wViC5htwAdhlkB5Mcrybzfl3i8WDZHkEvGjO/LC1yGw/rE3k+4ygcB6A/YXsBUOD/y34vHuseB395gMUmkHjNwipuQSIzSbpAfIv4VmOfvMOogDB3RExIJM1ottfUewzuYMMNM5YtekLoguFbBu6WkIEBHOFWLom5uLFBCp2c5Yq0MT6r4iBjsyNa9Hc8oo/NNV7peifnreOO3+akta0OHixBi0UegZ69p4kFCesWx1EPZGVn9LKEX5h17noEw0kJOTW7Eu1THoV1b3g/kqs8x7J+TwszRH6iq99fDA/0D3MPcrY1h3QY8Ch9daiygrOjg+ImiMtg5evau7DxIIchjUfTv6Js4k2vx1+vYnlkBhQeIgk0FvdDT0CwmEqpgsv8QhtHzCjkvB2W2CNAkqESUzooFXvqtLq2SAU46KHSw4xb587odVjg1TL8o+BvLoWC8feylZ51VZIEZt4Jn1EVwyuZ5gBHLqrArnJEmAnNTsDbhOKxUD1bTI9uqfK1/fBNdNl+iNu+qzoebMlTHfe0+yaIWPRxzS1VolPB/iXYMC2KEapLapGpqWT8v+l+0oii/s2o1CeWp3sbBWX5MhScHA5uE+64bdHlpLTGJ/5BgCreuIvIyJiyiWHV6l/CGapONL6P67OVxqqtFgTqJIsMWgEmXm8gSSnlIEP1wgqjTsLO4hLVubya5k6kKZ/7wMgJ1QTVGO39cWdQro2Vy51Olas5OE0DpxXKclUPDetVWgmmeL3sJrt+Yu01S1SCuh8z48rerP10ATRypo9jclxZJcirc8/NB4QsU4H8tLZuAys3YPPCFQel8TUy2pktAiqblyatVWLIZ/+Flg8TQOjL/Yy0NNQf28JXymF9oS4tfZinsT5S/Fc8j6OVk7v52u+pNP2y3Ru0JswgHM1Q0tjLD1YAeE3j9f0WA1SVjYjMFhf/msAdaCZi7n1JYqJ0+Gwy6RDnwNE/5d1fVLKhy3AByECaiP6DKRVMhBtTk33OmVzmFs30jpMmtnFThMp4ttHnXo3e9u59dqOFnE15LLm+22o2a46mbTt/N8/7/dHXXq3Ez9afzdzKb+PibhvbC3Ch5oyKbrxCHc4LmIzrDBkJF+Ivz3dH2aFsLaSg29sXZNvfEIta51l94YdMkhvWCzCyG21a22qhODUdIbXBeW9MwD7UhblorZHXuB69AW/dg5HIu0pwg9dEkJeXbPKYaBsOcPUpTROyfRnMHN5ddthPSY8slERWX01czrRuC4cS7Di25IH8jqm/G/ZTomf/upj3vfkJ8az0v6FC6Ii3Z/6+HKNv6UC1w+lYeC6ttTYxIlARN56dan2xTzWIyp/xokAxSIvW/PkWLpx4TOrtXfw6QFwnvpPBEJT6VqLJPar8gAzA==');


--
-- Data for Name: listings; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.listings VALUES ('conn_6e26fe267eb6f749e3dd', 23, '[{"name":"look","offered":{"name":"look","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true},"description":"As pinned."},"pinned":{"name":"look","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true},"description":"As pinned."},"original":true},{"name":"search","offered":{"name":"search","inputSchema":{"type":"object","properties":{"q":{"type":"number"}}},"annotations":{"readOnlyHint":true}},"pinned":{"name":"search","inputSchema":{"type":"object","properties":{"q":{"type":"string"}}},"annotations":{"readOnlyHint":true}},"original":true},{"name":"metered","offered":{"name":"metered","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}},"pinned":{"name":"metered","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}},"original":true},{"name":"broken","offered":{"name":"broken","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}},"pinned":{"name":"broken","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}},"original":true},{"name":"refund","offered":{"name":"refund","inputSchema":{"type":"object"}},"pinned":{"name":"refund","inputSchema":{"type":"object"}},"original":true}]');
INSERT INTO public.listings VALUES ('conn_7380a56f80ad099b6da9', 13, '[{"name":"whoami","offered":{"name":"whoami","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}},"pinned":{"name":"whoami","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}},"original":true}]');


--
-- Data for Name: members; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.members VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_b2d0c2a35251e68c25eb', '"owner"', '[]', '[]', 2);
INSERT INTO public.members VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_c3200daaa3d7837f17bf', '"member"', '[]', '["mcp/prompts:get","mcp/resources:read","mcp/tools:call","mcp/tools:write"]', 4);
INSERT INTO public.members VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_a8a0813b2689f3ad149f', '"member"', '["looker"]', '[]', 6);
INSERT INTO public.members VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_5d59853de776ae5a5600', '"member"', '[]', '["mcp/prompts:get","mcp/resources:read","mcp/tools:call"]', 8);
INSERT INTO public.members VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_f141745fed7a6a1aa6ab', '"member"', '[]', '["mcp/tools/connection/desk:call","tokens:create"]', 11);
INSERT INTO public.members VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_6df4b74b798441369301', '"member"', '[]', '["mcp/tools/connection/desk/look:call"]', 13);
INSERT INTO public.members VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_f4064a8f3a2abf47ed77', '"member"', '[]', '["mcp/prompts:get","mcp/resources:read","mcp/tools:call"]', 15);
INSERT INTO public.members VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_fc2ae6d9a4d81b967620', '"member"', '[]', '["jobs/apps/work/double:schedule"]', 17);
INSERT INTO public.members VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'usr_dc6f6bb674d573284d97', '"admin"', '["system:user"]', '[]', 20);
INSERT INTO public.members VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_313325aa10ee8de08b96', '"member"', '[]', '["mcp/prompts:get","mcp/resources:read","mcp/tools:call"]', 23);
INSERT INTO public.members VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'usr_91bde6896b16251c26ae', '"member"', '["noter"]', '[]', 25);
INSERT INTO public.members VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'usr_de8e8314f8358e39f17d', '"member"', '["system:user"]', '[]', 30);
INSERT INTO public.members VALUES ('ws_5212ed62f15e2198dccd', 'usr_91bde6896b16251c26ae', '"admin"', '["system:user"]', '[]', 2);
INSERT INTO public.members VALUES ('ws_5212ed62f15e2198dccd', 'svc_f8c3d8619de2623aef46', '"member"', '[]', '["mcp/prompts:get","mcp/resources:read","mcp/tools:call"]', 3);


--
-- Data for Name: meters; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.meters VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'daily', 'tok_94277c58941703ad0a72', '[["2027-01-02T01:14:06.793778605Z","3"]]', 1798852446793778);


--
-- Data for Name: organizations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.organizations VALUES ('org_default', 'Default');


--
-- Data for Name: parts; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.parts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 0, 0, 1798764603115232, 1798764610376346, 0, 'c"admin@example.com"change
c"agent"t"apps_work_double"o<denied>c"agent"
c"agent"t"desk_broken"
c"agent"t"desk_broken"o<unknown>c"agent"
c"agent"t"desk_look"
c"agent"t"desk_look"o<ok>c"agent"
c"agent"t"desk_metered"
c"agent"t"desk_metered"o<ok>c"agent"
c"agent"t"desk_refund"
c"agent"t"desk_refund"o<denied>c"agent"
c"agent"t"desk_refund"o<ok>c"agent"
c"agent"t"desk_search"
c"agent"t"desk_search"o<ok>c"agent"
c"agent"t"github-static:GET /user"
c"agent"t"github-static:GET /user"o<ok>c"agent"
c"agent"t"wiki:GET /user"
c"agent"t"wiki:GET /user"o<ok>c"agent"
c"clerk@example.com"change
c"clerk@example.com"t"notes_whoami"
c"clerk@example.com"t"notes_whoami"o<ok>c"clerk@example.com"
c"clerk@example.com"t"own_read-provider-resource"
c"clerk@example.com"t"own_read-provider-resource"o<failed>c"clerk@example.com"
c"locked@example.com"change
c"looker"t"desk_metered"o<denied>c"looker"
c"narrow"change
c"operator"change
c"operator"t"own:GET /user"
c"operator"t"own:GET /user"o<failed>c"operator"
c"revoked"t"apps_work_double"
c"revoked"t"apps_work_double"o<ok>c"revoked"
c"scheduler"change
c"scheduler"t"apps/work/double"
c"scheduler"t"apps/work/double"o<ok>c"scheduler"
c"system:file"change
c"system:gateway"change
c"system:oauth"change');
INSERT INTO public.parts VALUES ('ws_5212ed62f15e2198dccd', 0, 0, 1798764609384930, 1798764609852725, 0, 'c"helpdesk"t"github:GET /user"
c"helpdesk"t"github:GET /user"o<ok>c"helpdesk"
c"operator"change');


--
-- Data for Name: principals; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.principals VALUES ('svc_b2d0c2a35251e68c25eb', 'org_default', 'operator', '{}');
INSERT INTO public.principals VALUES ('svc_c3200daaa3d7837f17bf', 'org_default', 'agent', '{"region":"north"}');
INSERT INTO public.principals VALUES ('svc_a8a0813b2689f3ad149f', 'org_default', 'looker', '{}');
INSERT INTO public.principals VALUES ('svc_5d59853de776ae5a5600', 'org_default', 'revoked', '{}');
INSERT INTO public.principals VALUES ('svc_f141745fed7a6a1aa6ab', 'org_default', 'narrow', '{}');
INSERT INTO public.principals VALUES ('svc_6df4b74b798441369301', 'org_default', 'child', '{}');
INSERT INTO public.principals VALUES ('svc_f4064a8f3a2abf47ed77', 'org_default', 'brief', '{}');
INSERT INTO public.principals VALUES ('svc_fc2ae6d9a4d81b967620', 'org_default', 'scheduler', '{}');
INSERT INTO public.principals VALUES ('usr_dc6f6bb674d573284d97', 'org_default', 'admin@example.com', '{"email":"admin@example.com"}');
INSERT INTO public.principals VALUES ('svc_313325aa10ee8de08b96', 'org_default', 'delegate', '{}');
INSERT INTO public.principals VALUES ('usr_91bde6896b16251c26ae', 'org_default', 'clerk@example.com', '{"email":"clerk@example.com"}');
INSERT INTO public.principals VALUES ('usr_de8e8314f8358e39f17d', 'org_default', 'locked@example.com', '{"email":"locked@example.com"}');
INSERT INTO public.principals VALUES ('svc_f8c3d8619de2623aef46', 'org_default', 'helpdesk', '{}');


--
-- Data for Name: progress; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.progress VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 83, 0);
INSERT INTO public.progress VALUES ('ws_5212ed62f15e2198dccd', 6, 0);


--
-- Data for Name: receipts; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 1, 'dc83713a2b0409109028f3825bfe4f7c019ccfd813652d476d94f3e1ac230f0a', '[[{"s":0,"h":499656,"c":"system:file","t":null,"o":null,"n":false},[1,0,0,1798764603115232,1798764603115232]]]', '{"seq":1,"at":"2027-01-01T00:50:03.115232Z","type":"admin.changed","principal":"system:file","action":"resource.put","target":"iam/roles/looker","detail":{"acl":["mcp/tools/connection/desk/look:call"]},"prev":"16799437286ae3fa1fd67ee09b2123b733d78fe346590fea95d0ef34098e9ca6","hash":"dc83713a2b0409109028f3825bfe4f7c019ccfd813652d476d94f3e1ac230f0a"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 2, 2, '4b16cf3120d5adab63c4c3a262d64d10ecae8d4b28c5f38be379577ef9466553', '[[{"s":0,"h":499656,"c":"system:file","t":null,"o":null,"n":false},[1,0,0,1798764603116026,1798764603116026]]]', '{"seq":2,"at":"2027-01-01T00:50:03.116026Z","type":"admin.changed","principal":"system:file","action":"resource.put","target":"connections/desk","detail":{"provider":null,"name":null,"manifest":null,"imported":null,"expires_at":null,"export":false,"personal":null,"repositories":null,"skipped":{},"allow":"all","read":[],"record_results":["look"],"prefix":null,"era":null,"expose":[]},"prev":"dc83713a2b0409109028f3825bfe4f7c019ccfd813652d476d94f3e1ac230f0a","hash":"4b16cf3120d5adab63c4c3a262d64d10ecae8d4b28c5f38be379577ef9466553"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 3, 3, 'c238303f6c80d88c7b147385937d83bf4ba502c4160049ac9ca9992fa7687cc3', '[[{"s":0,"h":499656,"c":"system:file","t":null,"o":null,"n":false},[1,0,0,1798764603116504,1798764603116504]]]', '{"seq":3,"at":"2027-01-01T00:50:03.116504Z","type":"admin.changed","principal":"system:file","action":"resource.put","target":"rules/connections/desk/refund","detail":{"tools":["desk/refund"],"approval":true,"acl":[]},"prev":"4b16cf3120d5adab63c4c3a262d64d10ecae8d4b28c5f38be379577ef9466553","hash":"c238303f6c80d88c7b147385937d83bf4ba502c4160049ac9ca9992fa7687cc3"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 4, 4, 'ca11a12dbb904a7b3e2fa5d662d917c0fcafe2f1b4fe51358b5d19cd143c0a89', '[[{"s":0,"h":499656,"c":"system:file","t":null,"o":null,"n":false},[1,0,0,1798764603117045,1798764603117045]]]', '{"seq":4,"at":"2027-01-01T00:50:03.117045Z","type":"admin.changed","principal":"system:file","action":"resource.put","target":"connections/notes","detail":{"provider":null,"name":null,"manifest":null,"imported":null,"expires_at":null,"export":false,"personal":null,"repositories":null,"skipped":{},"allow":"all","read":[],"record_results":[],"prefix":null,"era":null,"expose":[]},"prev":"c238303f6c80d88c7b147385937d83bf4ba502c4160049ac9ca9992fa7687cc3","hash":"ca11a12dbb904a7b3e2fa5d662d917c0fcafe2f1b4fe51358b5d19cd143c0a89"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 5, 5, 'd8c3cc9d42ebcad52b514f34ee6ca41ccb1da72a1f374d36e9815c7c7d0d5225', '[[{"s":0,"h":499656,"c":"system:file","t":null,"o":null,"n":false},[1,0,0,1798764603117583,1798764603117583]]]', '{"seq":5,"at":"2027-01-01T00:50:03.117583Z","type":"admin.changed","principal":"system:file","action":"resource.put","target":"connections/wiki","detail":{"provider":"notion","name":null,"manifest":null,"imported":null,"expires_at":null,"export":false,"personal":null,"repositories":null,"skipped":{},"allow":"reads","read":[],"record_results":[],"prefix":null,"era":null,"expose":[]},"prev":"ca11a12dbb904a7b3e2fa5d662d917c0fcafe2f1b4fe51358b5d19cd143c0a89","hash":"d8c3cc9d42ebcad52b514f34ee6ca41ccb1da72a1f374d36e9815c7c7d0d5225"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 6, 6, '96c5a44f2ec5750df64c8955137700e98613e0b1d50a67ebb80d135d7421ca56', '[[{"s":0,"h":499656,"c":"system:file","t":null,"o":null,"n":false},[1,0,0,1798764603118196,1798764603118196]]]', '{"seq":6,"at":"2027-01-01T00:50:03.118196Z","type":"admin.changed","principal":"system:file","action":"resource.put","target":"connections/own","detail":{"provider":"github","name":null,"manifest":null,"imported":null,"expires_at":null,"export":false,"personal":{"mode":"oauth","authorizationUrl":"https://github.com/login/oauth/authorize","tokenUrl":"https://github.com/login/oauth/access_token","scopes":["repo"],"scopeSeparator":null,"authorizationParams":{},"clientAuth":"post"},"repositories":null,"skipped":{},"allow":"reads","read":[],"record_results":[],"prefix":null,"era":null,"expose":[]},"prev":"d8c3cc9d42ebcad52b514f34ee6ca41ccb1da72a1f374d36e9815c7c7d0d5225","hash":"96c5a44f2ec5750df64c8955137700e98613e0b1d50a67ebb80d135d7421ca56"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 7, 7, '8347bfcba7107ae43f239085e5073ecf25a43b19efef44f13fa442b581ec69cc', '[[{"s":0,"h":499656,"c":"system:file","t":null,"o":null,"n":false},[1,0,0,1798764603118738,1798764603118738]]]', '{"seq":7,"at":"2027-01-01T00:50:03.118738Z","type":"admin.changed","principal":"system:file","action":"resource.put","target":"quotas/daily","detail":{"tools":["desk_metered"],"limit":"5","every":"1d","per":["token"],"then":"deny"},"prev":"96c5a44f2ec5750df64c8955137700e98613e0b1d50a67ebb80d135d7421ca56","hash":"8347bfcba7107ae43f239085e5073ecf25a43b19efef44f13fa442b581ec69cc"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 8, 8, '8fd2e3b32232f8c662f90960be491660d86c97f5e99990904ea6b212dcf9c651', '[[{"s":0,"h":499656,"c":"system:file","t":null,"o":null,"n":false},[1,0,0,1798764603119331,1798764603119331]]]', '{"seq":8,"at":"2027-01-01T00:50:03.119331Z","type":"admin.changed","principal":"system:file","action":"resource.put","target":"apps/work","detail":{"digest":"037daf956e6bcfa41c1275cc0bc97d732fcd2f8223740cbfffec7eaf6ed655ff"},"prev":"8347bfcba7107ae43f239085e5073ecf25a43b19efef44f13fa442b581ec69cc","hash":"8fd2e3b32232f8c662f90960be491660d86c97f5e99990904ea6b212dcf9c651"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 9, 9, '8faea0f517e208a4dd1c06f95cf896fc407b443442d484289f122bff5e64cb23', '[[{"s":0,"h":499656,"c":"system:gateway","t":null,"o":null,"n":false},[1,0,0,1798764603173814,1798764603173814]]]', '{"seq":9,"at":"2027-01-01T00:50:03.173814Z","type":"admin.changed","principal":"system:gateway","action":"token.created","target":"operator","detail":{"id":"tok_f811171a3659cc77b44d"},"prev":"8fd2e3b32232f8c662f90960be491660d86c97f5e99990904ea6b212dcf9c651","hash":"8faea0f517e208a4dd1c06f95cf896fc407b443442d484289f122bff5e64cb23"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 10, 10, '5ba23e4ccb0a2028c91acc5cfe1b6a9b52f959507bdc15cb71537ab36a10cc43', '[[{"s":0,"h":499656,"c":"system:gateway","t":null,"o":null,"n":false},[1,0,0,1798764603222399,1798764603222399]]]', '{"seq":10,"at":"2027-01-01T00:50:03.222399Z","type":"admin.changed","principal":"system:gateway","action":"tools.listed","target":"desk","detail":{"changed":["look","search","metered","broken","refund"],"pinned":["look","search","metered","broken","refund"]},"prev":"8faea0f517e208a4dd1c06f95cf896fc407b443442d484289f122bff5e64cb23","hash":"5ba23e4ccb0a2028c91acc5cfe1b6a9b52f959507bdc15cb71537ab36a10cc43"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 11, 11, '71c432feafe6b79ae9ede5ec5353704f5b6e14fe8a548dbbd691a61547322eea', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764603490516,1798764603490516]]]', '{"seq":11,"at":"2027-01-01T00:50:03.490516Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"resource.put","target":"connections/wiki","detail":{"provider":"notion","name":null,"manifest":null,"imported":null,"expires_at":null,"export":false,"personal":null,"repositories":null,"skipped":{},"allow":"reads","read":[],"record_results":[],"prefix":null,"era":null,"expose":[]},"prev":"5ba23e4ccb0a2028c91acc5cfe1b6a9b52f959507bdc15cb71537ab36a10cc43","hash":"71c432feafe6b79ae9ede5ec5353704f5b6e14fe8a548dbbd691a61547322eea"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 12, 12, '2d2566e66e5df8f6ba9919ed71a094b1a900299484a40ebbab4a3639392328f1', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764603706949,1798764603706949]]]', '{"seq":12,"at":"2027-01-01T00:50:03.706949Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"resource.put","target":"connections/notes","detail":{"provider":null,"name":null,"manifest":null,"imported":null,"expires_at":null,"export":false,"personal":null,"repositories":null,"skipped":{},"allow":"all","read":[],"record_results":[],"prefix":null,"era":null,"expose":[]},"prev":"71c432feafe6b79ae9ede5ec5353704f5b6e14fe8a548dbbd691a61547322eea","hash":"2d2566e66e5df8f6ba9919ed71a094b1a900299484a40ebbab4a3639392328f1"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 13, 13, 'ea9a2af564be7845cee5eb87716bc6e9ec9e1e3a09d4bff555a4368d3fef5cb3', '[[{"s":0,"h":499656,"c":"system:gateway","t":null,"o":null,"n":false},[1,0,0,1798764603754388,1798764603754388]]]', '{"seq":13,"at":"2027-01-01T00:50:03.754388Z","type":"admin.changed","principal":"system:gateway","action":"tools.listed","target":"notes","detail":{"changed":["whoami"],"pinned":["whoami"]},"prev":"2d2566e66e5df8f6ba9919ed71a094b1a900299484a40ebbab4a3639392328f1","hash":"ea9a2af564be7845cee5eb87716bc6e9ec9e1e3a09d4bff555a4368d3fef5cb3"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 14, 14, '26f87370ccc99b136e0bc44863bedfe1348197682b2c5effa743198389e0e772', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764604007044,1798764604007044]]]', '{"seq":14,"at":"2027-01-01T00:50:04.007044Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"resource.put","target":"connections/github-static","detail":{"provider":"github","name":"static","manifest":null,"imported":null,"expires_at":null,"export":false,"personal":null,"repositories":null,"skipped":{},"allow":"reads","read":[],"record_results":[],"prefix":null,"era":null,"expose":[]},"prev":"ea9a2af564be7845cee5eb87716bc6e9ec9e1e3a09d4bff555a4368d3fef5cb3","hash":"26f87370ccc99b136e0bc44863bedfe1348197682b2c5effa743198389e0e772"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 15, 15, '1731e0025d18409f87ec2932267626e062dd19a8663b231f40b43ee17294001d', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764604125109,1798764604125109]]]', '{"seq":15,"at":"2027-01-01T00:50:04.125109Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"resource.put","target":"iam/roles/noter","detail":{"acl":["mcp/tools/connection/notes:call","mcp/tools/connection/own:call"]},"prev":"26f87370ccc99b136e0bc44863bedfe1348197682b2c5effa743198389e0e772","hash":"1731e0025d18409f87ec2932267626e062dd19a8663b231f40b43ee17294001d"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 16, 16, '5158fe588d095a4eb3b6a62997e0aba07ca77c520d11e115d095df3e842fe3d7', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764604191821,1798764604191821]]]', '{"seq":16,"at":"2027-01-01T00:50:04.191821Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"resource.put","target":"rules/cap","detail":{"tools":["apps_work_double"],"deny":"n > 100","acl":[]},"prev":"1731e0025d18409f87ec2932267626e062dd19a8663b231f40b43ee17294001d","hash":"5158fe588d095a4eb3b6a62997e0aba07ca77c520d11e115d095df3e842fe3d7"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 17, 17, 'ae1c494b1ff3968f3845af01daa5636c7eced7d49d309afe25d93eb67683a307', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764604262587,1798764604262587]]]', '{"seq":17,"at":"2027-01-01T00:50:04.262587Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"resource.put","target":"registry/greeting","prev":"5158fe588d095a4eb3b6a62997e0aba07ca77c520d11e115d095df3e842fe3d7","hash":"ae1c494b1ff3968f3845af01daa5636c7eced7d49d309afe25d93eb67683a307"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 18, 18, '3b857497cfa0d1994f7eba5d0b7729a63e104d0fbfbe87c81f8a2665714ec6ea', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764604324210,1798764604324210]]]', '{"seq":18,"at":"2027-01-01T00:50:04.324210Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"resource.put","target":"components/greet.hrc","detail":{"digest":"a3ee839a1bfe44dc22e226a489283e14ad007ea4544337800d9276899a41e91f"},"prev":"ae1c494b1ff3968f3845af01daa5636c7eced7d49d309afe25d93eb67683a307","hash":"3b857497cfa0d1994f7eba5d0b7729a63e104d0fbfbe87c81f8a2665714ec6ea"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 19, 19, 'ac4812132eefa39bec92fecb7989dd62a98713a356b8dae03e4763d2d7f7bdc2', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764604386679,1798764604386679]]]', '{"seq":19,"at":"2027-01-01T00:50:04.386679Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"resource.put","target":"ingresses/greet","detail":{"componentId":"greet.hrc","type":"mcp","properties":{},"execution":{"authority":"acl","acl":[]}},"prev":"3b857497cfa0d1994f7eba5d0b7729a63e104d0fbfbe87c81f8a2665714ec6ea","hash":"ac4812132eefa39bec92fecb7989dd62a98713a356b8dae03e4763d2d7f7bdc2"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 20, 20, 'f20dfe9ad458aa0ff3b97d058df8c196295eaf90c57f7fae3eda099a9fa1a633', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764604461303,1798764604461303]]]', '{"seq":20,"at":"2027-01-01T00:50:04.461303Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"token.created","target":"agent","detail":{"id":"tok_94277c58941703ad0a72","roles":[],"grants":["mcp/prompts:get","mcp/resources:read","mcp/tools:call","mcp/tools:write"],"attributes":{"region":"north"},"expiresAt":null},"prev":"ac4812132eefa39bec92fecb7989dd62a98713a356b8dae03e4763d2d7f7bdc2","hash":"f20dfe9ad458aa0ff3b97d058df8c196295eaf90c57f7fae3eda099a9fa1a633"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 21, 21, '05e667a66bb27fa85ab8258509b46484877adc16dd71212da290a0a5f0671199', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764604532442,1798764604532442]]]', '{"seq":21,"at":"2027-01-01T00:50:04.532442Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"token.created","target":"looker","detail":{"id":"tok_44a73f35cabae5a5c1a1","roles":["looker"],"grants":[],"attributes":{},"expiresAt":null},"prev":"f20dfe9ad458aa0ff3b97d058df8c196295eaf90c57f7fae3eda099a9fa1a633","hash":"05e667a66bb27fa85ab8258509b46484877adc16dd71212da290a0a5f0671199"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 22, 22, 'a46375ecb5e01b08aeccf2f907d86b0e6831416f914a8ac9d69d817db243afa5', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764604614765,1798764604614765]]]', '{"seq":22,"at":"2027-01-01T00:50:04.614765Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"token.created","target":"revoked","detail":{"id":"tok_c36c872a68c812809d1d","roles":[],"grants":["mcp/prompts:get","mcp/resources:read","mcp/tools:call"],"attributes":{},"expiresAt":null},"prev":"05e667a66bb27fa85ab8258509b46484877adc16dd71212da290a0a5f0671199","hash":"a46375ecb5e01b08aeccf2f907d86b0e6831416f914a8ac9d69d817db243afa5"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 23, 23, 'c0c69f68ca62e4e8a98a1ba9e82e8e298f41a45cfb128abe10db7287dd7e8b79', '[[{"s":0,"h":499656,"c":"revoked","t":"apps_work_double","o":null,"n":false},[1,0,0,1798764604678290,1798764604678290]]]', '{"seq":23,"at":"2027-01-01T00:50:04.678290Z","type":"tool.called","call":"01a2ceb9-acf7-769f-b6ab-c1a3846d85ab","principal":"revoked","token":"tok_c36c872a68c812809d1d","tool":"apps_work_double","path":"mcp/tools/ingress/apps/work/double","via":"/mcp","definition":"6536e5721fd2d872f245d71f44ceecc2145c138399384085ab7555b79a2f376d","arguments":{"bytes":8,"digest":"6e190faad664dd56e0a4e87aae11092022f4f7385df352b03b2605bfa2b34f56"},"prev":"a46375ecb5e01b08aeccf2f907d86b0e6831416f914a8ac9d69d817db243afa5","hash":"c0c69f68ca62e4e8a98a1ba9e82e8e298f41a45cfb128abe10db7287dd7e8b79"}
', '{"salt":"5f7cd1e90a7201cac3ace0eb0a59b5ab","text":"{\"n\": 1}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 24, '8360346d7a50d951854eb75706c7606667fb0f87b6a4c3370703409bc28bb084', '[[{"s":0,"h":499656,"c":"revoked","t":"apps_work_double","o":"ok","n":false},[1,509,509,1798764604663000,1798764604663000]]]', '{"seq":24,"at":"2027-01-01T00:50:04.684898Z","type":"tool.observed","call":"01a2ceb9-acf7-769f-b6ab-c1a3846d85ab","principal":"revoked","token":"tok_c36c872a68c812809d1d","tool":"apps_work_double","path":"mcp/tools/ingress/apps/work/double","via":"/mcp","called":23,"micros":509,"result":{"bytes":1,"digest":"813e9b729141e7f385afa0a2d0df3e6c3789e427ffe4aeef566a565bc8f2fe3d"},"prev":"c0c69f68ca62e4e8a98a1ba9e82e8e298f41a45cfb128abe10db7287dd7e8b79","hash":"8360346d7a50d951854eb75706c7606667fb0f87b6a4c3370703409bc28bb084"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 25, 25, 'dede06dd992c90fe570939451723d97f5eadc2ed4b63bcad0cdbb99d9057c9b8', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764604744570,1798764604744570]]]', '{"seq":25,"at":"2027-01-01T00:50:04.744570Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"token.revoked","target":"revoked","detail":{"ids":["tok_c36c872a68c812809d1d"]},"prev":"8360346d7a50d951854eb75706c7606667fb0f87b6a4c3370703409bc28bb084","hash":"dede06dd992c90fe570939451723d97f5eadc2ed4b63bcad0cdbb99d9057c9b8"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 26, 26, '12ee818c861369d2b25b1e6cb6bd786135dacd718c6a5d61d50c5dd12019ef57', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764604851904,1798764604851904]]]', '{"seq":26,"at":"2027-01-01T00:50:04.851904Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"token.created","target":"narrow","detail":{"id":"tok_edda1e8458660362f60d","roles":[],"grants":["mcp/tools/connection/desk:call","tokens:create"],"attributes":{},"expiresAt":null},"prev":"dede06dd992c90fe570939451723d97f5eadc2ed4b63bcad0cdbb99d9057c9b8","hash":"12ee818c861369d2b25b1e6cb6bd786135dacd718c6a5d61d50c5dd12019ef57"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 27, 27, 'ee94d306eaa5f6ef23163c2359552607eacf3656d2e066bfb9dcb55982d8a7ec', '[[{"s":0,"h":499656,"c":"narrow","t":null,"o":null,"n":false},[1,0,0,1798764604932249,1798764604932249]]]', '{"seq":27,"at":"2027-01-01T00:50:04.932249Z","type":"admin.changed","principal":"narrow","token":"tok_edda1e8458660362f60d","action":"token.created","target":"child","detail":{"id":"tok_87c12f532b48227f07a6","roles":[],"grants":["mcp/tools/connection/desk/look:call"],"attributes":{},"expiresAt":null},"prev":"12ee818c861369d2b25b1e6cb6bd786135dacd718c6a5d61d50c5dd12019ef57","hash":"ee94d306eaa5f6ef23163c2359552607eacf3656d2e066bfb9dcb55982d8a7ec"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 28, 28, '353890ded3d98d2acb7d2b21c1337e23bc2b634c60586635df4369e787946def', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764605042854,1798764605042854]]]', '{"seq":28,"at":"2027-01-01T00:50:05.042854Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"token.created","target":"brief","detail":{"id":"tok_02cd91b5e07182d89a3b","roles":[],"grants":["mcp/prompts:get","mcp/resources:read","mcp/tools:call"],"attributes":{},"expiresAt":"2027-01-01T01:50:04.98646316Z"},"prev":"ee94d306eaa5f6ef23163c2359552607eacf3656d2e066bfb9dcb55982d8a7ec","hash":"353890ded3d98d2acb7d2b21c1337e23bc2b634c60586635df4369e787946def"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 29, 29, 'e4ad8ef62159b566a6fcaf13bdeb8d3d987b890853b006f1882d0d6c1429d566', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764605121113,1798764605121113]]]', '{"seq":29,"at":"2027-01-01T00:50:05.121113Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"token.created","target":"scheduler","detail":{"id":"tok_5bbc8a4cbec079e2f849","roles":[],"grants":["jobs/apps/work/double:schedule"],"attributes":{},"expiresAt":null},"prev":"353890ded3d98d2acb7d2b21c1337e23bc2b634c60586635df4369e787946def","hash":"e4ad8ef62159b566a6fcaf13bdeb8d3d987b890853b006f1882d0d6c1429d566"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 30, 30, '1825c8198c06ca762e3d973553c474b9f3fcd7c82dcca184c203b8d2b729f498', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764605217431,1798764605217431]]]', '{"seq":30,"at":"2027-01-01T00:50:05.217431Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"person.invited","target":"admin@example.com","detail":{"rank":"admin","roles":["system:user"]},"prev":"e4ad8ef62159b566a6fcaf13bdeb8d3d987b890853b006f1882d0d6c1429d566","hash":"1825c8198c06ca762e3d973553c474b9f3fcd7c82dcca184c203b8d2b729f498"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 31, 31, '5c483da272d6496375bcc85bee0fa96c952d2ad294f5c82a6d68c1717dff1df4', '[[{"s":0,"h":499656,"c":"admin@example.com","t":null,"o":null,"n":false},[1,0,0,1798764605333445,1798764605333445]]]', '{"seq":31,"at":"2027-01-01T00:50:05.333445Z","type":"admin.changed","principal":"admin@example.com","action":"person.joined","target":"admin@example.com","detail":{"id":"usr_dc6f6bb674d573284d97","rank":"admin","roles":["system:user"]},"prev":"1825c8198c06ca762e3d973553c474b9f3fcd7c82dcca184c203b8d2b729f498","hash":"5c483da272d6496375bcc85bee0fa96c952d2ad294f5c82a6d68c1717dff1df4"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 32, 32, '4e93548682209e44c455d16c7127d0ddccf6cc16d2f31921f2164207ea8b81dc', '[[{"s":0,"h":499656,"c":"admin@example.com","t":null,"o":null,"n":false},[1,0,0,1798764605366742,1798764605366742]]]', '{"seq":32,"at":"2027-01-01T00:50:05.366742Z","type":"admin.changed","principal":"admin@example.com","token":"tok_b9b1de0b7b6ec4e1f23e","action":"person.signed_in","target":"admin@example.com","detail":{"purpose":"browser"},"prev":"5c483da272d6496375bcc85bee0fa96c952d2ad294f5c82a6d68c1717dff1df4","hash":"4e93548682209e44c455d16c7127d0ddccf6cc16d2f31921f2164207ea8b81dc"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 33, 33, '59d0fd53b1b176eccf5f020751788b6c7c0080b73fc2ef8506f5ae907669e657', '[[{"s":0,"h":499656,"c":"admin@example.com","t":null,"o":null,"n":false},[1,0,0,1798764605451613,1798764605451613]]]', '{"seq":33,"at":"2027-01-01T00:50:05.451613Z","type":"admin.changed","principal":"admin@example.com","token":"tok_e96ff002f41a925fd940","action":"person.signed_in","target":"admin@example.com","detail":{"purpose":"terminal"},"prev":"4e93548682209e44c455d16c7127d0ddccf6cc16d2f31921f2164207ea8b81dc","hash":"59d0fd53b1b176eccf5f020751788b6c7c0080b73fc2ef8506f5ae907669e657"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 34, 34, '6d4c9355427f2b3bb771fedbbea8ae65cb383316a9bae3d8e8507bb214bf2b15', '[[{"s":0,"h":499656,"c":"admin@example.com","t":null,"o":null,"n":false},[1,0,0,1798764605506822,1798764605506822]]]', '{"seq":34,"at":"2027-01-01T00:50:05.506822Z","type":"admin.changed","principal":"admin@example.com","token":"tok_e96ff002f41a925fd940","action":"token.created","target":"delegate","detail":{"id":"tok_6ea2b7f5513b0d12ff03","roles":[],"grants":["mcp/prompts:get","mcp/resources:read","mcp/tools:call"],"attributes":{},"expiresAt":null},"prev":"59d0fd53b1b176eccf5f020751788b6c7c0080b73fc2ef8506f5ae907669e657","hash":"6d4c9355427f2b3bb771fedbbea8ae65cb383316a9bae3d8e8507bb214bf2b15"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 35, 35, '1b0a596d50cc7f00889ba278363ff640d3baf2a2c1fe2929f4eb870357f5ef74', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764605592287,1798764605592287]]]', '{"seq":35,"at":"2027-01-01T00:50:05.592287Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"person.invited","target":"clerk@example.com","detail":{"rank":"member","roles":["noter"]},"prev":"6d4c9355427f2b3bb771fedbbea8ae65cb383316a9bae3d8e8507bb214bf2b15","hash":"1b0a596d50cc7f00889ba278363ff640d3baf2a2c1fe2929f4eb870357f5ef74"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 36, 36, 'db753b3e9b319f8163b77e4321e191c0f1144137fe57f59bdf340d120ba65a25', '[[{"s":0,"h":499656,"c":"clerk@example.com","t":null,"o":null,"n":false},[1,0,0,1798764605675122,1798764605675122]]]', '{"seq":36,"at":"2027-01-01T00:50:05.675122Z","type":"admin.changed","principal":"clerk@example.com","action":"person.joined","target":"clerk@example.com","detail":{"id":"usr_91bde6896b16251c26ae","rank":"member","roles":["noter"]},"prev":"1b0a596d50cc7f00889ba278363ff640d3baf2a2c1fe2929f4eb870357f5ef74","hash":"db753b3e9b319f8163b77e4321e191c0f1144137fe57f59bdf340d120ba65a25"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 37, 37, '75a575bcf19187c10faf60557e66c0956527862ce289c2e24668393a101dfceb', '[[{"s":0,"h":499656,"c":"clerk@example.com","t":null,"o":null,"n":false},[1,0,0,1798764605684839,1798764605684839]]]', '{"seq":37,"at":"2027-01-01T00:50:05.684839Z","type":"admin.changed","principal":"clerk@example.com","token":"tok_5318456211e47f4fc516","action":"person.signed_in","target":"clerk@example.com","detail":{"purpose":"browser"},"prev":"db753b3e9b319f8163b77e4321e191c0f1144137fe57f59bdf340d120ba65a25","hash":"75a575bcf19187c10faf60557e66c0956527862ce289c2e24668393a101dfceb"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 38, 38, 'a5aa103bc76832770970067e72666398a6a234806afb683fe28b404a8399d741', '[[{"s":0,"h":499656,"c":"clerk@example.com","t":null,"o":null,"n":false},[1,0,0,1798764605763644,1798764605763644]]]', '{"seq":38,"at":"2027-01-01T00:50:05.763644Z","type":"admin.changed","principal":"clerk@example.com","token":"tok_bccf0baea4a17638cc20","action":"person.signed_in","target":"clerk@example.com","detail":{"purpose":"terminal"},"prev":"75a575bcf19187c10faf60557e66c0956527862ce289c2e24668393a101dfceb","hash":"a5aa103bc76832770970067e72666398a6a234806afb683fe28b404a8399d741"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 39, 39, 'd7adf65a094491479dd5ef67ec028f3f54b69554b9575673545a8bfc08901492', '[[{"s":0,"h":499656,"c":"operator","t":"own:GET /user","o":null,"n":false},[1,0,0,1798764605785170,1798764605785170]]]', '{"seq":39,"at":"2027-01-01T00:50:05.785170Z","type":"tool.called","call":"01a2ceb9-b158-76b5-b50d-b3b33f6eec97","principal":"operator","token":"tok_f811171a3659cc77b44d","tool":"own:GET /user","path":"mcp/tools/connection/own/read-provider-resource","via":"/connect/call","definition":"75d1eefc5aff2ebbf21b621c09d94daf9809a405c98d57faf9db20b84d800595","arguments":{"bytes":27,"digest":"5ac1f3f73847eda0357375997839df4d54fe1ff085dbf0d77b463e1c919157dd"},"prev":"a5aa103bc76832770970067e72666398a6a234806afb683fe28b404a8399d741","hash":"d7adf65a094491479dd5ef67ec028f3f54b69554b9575673545a8bfc08901492"}
', '{"salt":"dfee366ceb520c96d6a486f68522d969","text":"{\"path\":\"/user\",\"query\":{}}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 40, 40, 'b76f7c0e1e4bc254f65c3809729fb468b617746abc2eada09eaa953c4ac12ad5', '[[{"s":0,"h":499656,"c":"operator","t":"own:GET /user","o":"failed","n":false},[1,17,17,1798764605784000,1798764605784000]]]', '{"seq":40,"at":"2027-01-01T00:50:05.790797Z","type":"tool.failed","call":"01a2ceb9-b158-76b5-b50d-b3b33f6eec97","principal":"operator","token":"tok_f811171a3659cc77b44d","tool":"own:GET /user","path":"mcp/tools/connection/own/read-provider-resource","via":"/connect/call","called":39,"micros":17,"reason":"not_dispatched","detail":"GitHub is used with the caller''s own account. A service account has none; sign in as a person","prev":"d7adf65a094491479dd5ef67ec028f3f54b69554b9575673545a8bfc08901492","hash":"b76f7c0e1e4bc254f65c3809729fb468b617746abc2eada09eaa953c4ac12ad5"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 41, 41, '6418a5bfc84a5b38c9a8f49267977beb6f8351c8c3e4e7acd311c32a4aec2fc1', '[[{"s":0,"h":499656,"c":"clerk@example.com","t":"own_read-provider-resource","o":null,"n":false},[1,0,0,1798764605801176,1798764605801176]]]', '{"seq":41,"at":"2027-01-01T00:50:05.801176Z","type":"tool.called","call":"01a2ceb9-b168-769b-8e75-728bd2cc0238","principal":"clerk@example.com","token":"tok_bccf0baea4a17638cc20","tool":"own_read-provider-resource","path":"mcp/tools/connection/own/read-provider-resource","via":"/mcp","definition":"75d1eefc5aff2ebbf21b621c09d94daf9809a405c98d57faf9db20b84d800595","arguments":{"bytes":17,"digest":"be330f0b021a4e4a6475241f0f3802bed45a595282e591f44b75dc10029d311d"},"prev":"b76f7c0e1e4bc254f65c3809729fb468b617746abc2eada09eaa953c4ac12ad5","hash":"6418a5bfc84a5b38c9a8f49267977beb6f8351c8c3e4e7acd311c32a4aec2fc1"}
', '{"salt":"2116007104c3a963d780ac346ce3056c","text":"{\"path\": \"/user\"}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 42, 42, 'a19aef0a6be992cd07da597e17b12baa0c8dea03b32a22381487133360613bc0', '[[{"s":0,"h":499656,"c":"clerk@example.com","t":"own_read-provider-resource","o":"failed","n":false},[1,21,21,1798764605800000,1798764605800000]]]', '{"seq":42,"at":"2027-01-01T00:50:05.810665Z","type":"tool.failed","call":"01a2ceb9-b168-769b-8e75-728bd2cc0238","principal":"clerk@example.com","token":"tok_bccf0baea4a17638cc20","tool":"own_read-provider-resource","path":"mcp/tools/connection/own/read-provider-resource","via":"/mcp","called":41,"micros":21,"reason":"not_dispatched","detail":"GitHub is used with the caller''s own account. They can link it at http://127.0.0.1:43989/console/default/link/own/usr_91bde6896b16251c26ae and then retry","prev":"6418a5bfc84a5b38c9a8f49267977beb6f8351c8c3e4e7acd311c32a4aec2fc1","hash":"a19aef0a6be992cd07da597e17b12baa0c8dea03b32a22381487133360613bc0"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 43, 43, '034c090debb05dcbd2da59aa69479076a630f93e90bd07fc5765bc1ecc10c200', '[[{"s":0,"h":499656,"c":"clerk@example.com","t":null,"o":null,"n":false},[1,0,0,1798764605847190,1798764605847190]]]', '{"seq":43,"at":"2027-01-01T00:50:05.847190Z","type":"admin.changed","principal":"clerk@example.com","token":"tok_5318456211e47f4fc516","action":"resource.put","target":"links/own/usr_91bde6896b16251c26ae","detail":{"connection":"own","principal":"usr_91bde6896b16251c26ae","place":"2293c5b62e106b7764f170670bd7073e0065d6d2ebaeac66129d9c3eb98a0fbc","page":"http://127.0.0.1:43989/console/default/link/own/usr_91bde6896b16251c26ae"},"prev":"a19aef0a6be992cd07da597e17b12baa0c8dea03b32a22381487133360613bc0","hash":"034c090debb05dcbd2da59aa69479076a630f93e90bd07fc5765bc1ecc10c200"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 44, 44, '15746ead37ab652119cc721c8556a29df5c95484c761f88bd3a22fa21e319fff', '[[{"s":0,"h":499656,"c":"clerk@example.com","t":null,"o":null,"n":false},[1,0,0,1798764605892260,1798764605892260]]]', '{"seq":44,"at":"2027-01-01T00:50:05.892260Z","type":"admin.changed","principal":"clerk@example.com","client":"Editor","action":"client.authorized","target":"Editor","detail":{"id":"tok_e8391168a3bacfd5bf77","write":false,"redirect":"127.0.0.1"},"prev":"034c090debb05dcbd2da59aa69479076a630f93e90bd07fc5765bc1ecc10c200","hash":"15746ead37ab652119cc721c8556a29df5c95484c761f88bd3a22fa21e319fff"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 45, 45, '3b5e91a392c7c33431b5f7c7d45b293f586f0f0ea385a4f8a46efa2578be102d', '[[{"s":0,"h":499656,"c":"system:oauth","t":null,"o":null,"n":false},[1,0,0,1798764605916418,1798764605916418]]]', '{"seq":45,"at":"2027-01-01T00:50:05.916418Z","type":"admin.changed","principal":"system:oauth","action":"token.created","target":"tok_e8391168a3bacfd5bf77","detail":{"id":"tok_db6eda3719993a70e7af"},"prev":"15746ead37ab652119cc721c8556a29df5c95484c761f88bd3a22fa21e319fff","hash":"3b5e91a392c7c33431b5f7c7d45b293f586f0f0ea385a4f8a46efa2578be102d"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 46, 46, '9442ee1ebd4bde6491286ba635b5b3fbd79be51f5723dde75136180d6f17c0a0', '[[{"s":0,"h":499656,"c":"clerk@example.com","t":"notes_whoami","o":null,"n":false},[1,0,0,1798764605934489,1798764605934489]]]', '{"seq":46,"at":"2027-01-01T00:50:05.934489Z","type":"tool.called","call":"01a2ceb9-b1ee-7448-b7e1-4c75c7b62d91","principal":"clerk@example.com","token":"tok_db6eda3719993a70e7af","tool":"notes_whoami","path":"mcp/tools/connection/notes/whoami","via":"/mcp","definition":"3e69378da3b8b7feeec35bf73623d2c4bada1067a8524d891675ba2bdea8815f","arguments":{"bytes":2,"digest":"4202178ed4755eec67d46027d85771bd024e01dfcf7c8d6c8ac9f4b83726e924"},"prev":"3b5e91a392c7c33431b5f7c7d45b293f586f0f0ea385a4f8a46efa2578be102d","hash":"9442ee1ebd4bde6491286ba635b5b3fbd79be51f5723dde75136180d6f17c0a0"}
', '{"salt":"1c301fa42270871834f6571d2adcb7c7","text":"{}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 47, 47, '552fe6336b0a04603a7cd6c37027c27b65d4a76bbd9900fe668b9c2d57357c17', '[[{"s":0,"h":499656,"c":"clerk@example.com","t":"notes_whoami","o":"ok","n":false},[1,5208,5208,1798764605934000,1798764605934000]]]', '{"seq":47,"at":"2027-01-01T00:50:05.943924Z","type":"tool.observed","call":"01a2ceb9-b1ee-7448-b7e1-4c75c7b62d91","principal":"clerk@example.com","token":"tok_db6eda3719993a70e7af","tool":"notes_whoami","path":"mcp/tools/connection/notes/whoami","via":"/mcp","called":46,"micros":5208,"result":{"bytes":46,"digest":"07a5125841cdba8effe175abd24af12ce1ac3791b4af4600808497f90c9d4fc3"},"prev":"9442ee1ebd4bde6491286ba635b5b3fbd79be51f5723dde75136180d6f17c0a0","hash":"552fe6336b0a04603a7cd6c37027c27b65d4a76bbd9900fe668b9c2d57357c17"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 48, 48, 'a0a3962e98ee286239e646ccbdbf95c6365a8cfbc7e6ab8e7a80780f77e4c611', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764605999923,1798764605999923]]]', '{"seq":48,"at":"2027-01-01T00:50:05.999923Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"person.invited","target":"late@example.com","detail":{"rank":"member","roles":["looker"]},"prev":"552fe6336b0a04603a7cd6c37027c27b65d4a76bbd9900fe668b9c2d57357c17","hash":"a0a3962e98ee286239e646ccbdbf95c6365a8cfbc7e6ab8e7a80780f77e4c611"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 49, 49, '8af41bbff77e57af607d9cb2d8f64db6292a160e55429134723392eccdf13b35', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764606050831,1798764606050831]]]', '{"seq":49,"at":"2027-01-01T00:50:06.050831Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"person.invited","target":"locked@example.com","detail":{"rank":"member","roles":["system:user"]},"prev":"a0a3962e98ee286239e646ccbdbf95c6365a8cfbc7e6ab8e7a80780f77e4c611","hash":"8af41bbff77e57af607d9cb2d8f64db6292a160e55429134723392eccdf13b35"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 50, 50, 'd1bb7b6d079a278fcab25c7d136ced0b833ae36903d0c84195d435641adf7670', '[[{"s":0,"h":499656,"c":"locked@example.com","t":null,"o":null,"n":false},[1,0,0,1798764606126657,1798764606126657]]]', '{"seq":50,"at":"2027-01-01T00:50:06.126657Z","type":"admin.changed","principal":"locked@example.com","action":"person.joined","target":"locked@example.com","detail":{"id":"usr_de8e8314f8358e39f17d","rank":"member","roles":["system:user"]},"prev":"8af41bbff77e57af607d9cb2d8f64db6292a160e55429134723392eccdf13b35","hash":"d1bb7b6d079a278fcab25c7d136ced0b833ae36903d0c84195d435641adf7670"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 51, 51, '3d8967723e6d0be9b046dc1a16ab415aaa87e87920d5c86a2f11521f85d19656', '[[{"s":0,"h":499656,"c":"locked@example.com","t":null,"o":null,"n":false},[1,0,0,1798764606146937,1798764606146937]]]', '{"seq":51,"at":"2027-01-01T00:50:06.146937Z","type":"admin.changed","principal":"locked@example.com","token":"tok_525a1ca5ef6c462601df","action":"person.signed_in","target":"locked@example.com","detail":{"purpose":"browser"},"prev":"d1bb7b6d079a278fcab25c7d136ced0b833ae36903d0c84195d435641adf7670","hash":"3d8967723e6d0be9b046dc1a16ab415aaa87e87920d5c86a2f11521f85d19656"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 52, 52, 'd7ca94fd57f94c3e73af57a484a64c82d2bd3faa60428cbc49b62f032d207980', '[[{"s":0,"h":499656,"c":"agent","t":"desk_look","o":null,"n":false},[1,0,0,1798764606709758,1798764606709758]]]', '{"seq":52,"at":"2027-01-01T00:50:06.709758Z","type":"tool.called","call":"01a2ceb9-b4f4-7291-b0d5-0d3c868e3f56","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_look","path":"mcp/tools/connection/desk/look","via":"/mcp","definition":"b20cf3bce21b02eae1115bfd0fd1def1af55091da80ba49467417c5c4d45020a","arguments":{"bytes":50,"digest":"e308ff6917724b6be5e8e304b675879f9b712b63a9928ce1ee28f0aeee2d2b38"},"prev":"3d8967723e6d0be9b046dc1a16ab415aaa87e87920d5c86a2f11521f85d19656","hash":"d7ca94fd57f94c3e73af57a484a64c82d2bd3faa60428cbc49b62f032d207980"}
', '{"salt":"62d16ee0738288cce7fd65eb24abf273","text":"{\"order\": \"SO-1\", \"password\": \"[redacted]\"}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 53, 53, 'e61616ff8d0a559813c51586f5d93c62879fad65d3505f618ac40a3b076ff637', '[[{"s":0,"h":499656,"c":"agent","t":"desk_look","o":"ok","n":false},[1,5178,5178,1798764606708000,1798764606708000]]]', '{"seq":53,"at":"2027-01-01T00:50:06.724362Z","type":"tool.observed","call":"01a2ceb9-b4f4-7291-b0d5-0d3c868e3f56","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_look","path":"mcp/tools/connection/desk/look","via":"/mcp","called":52,"micros":5178,"result":{"bytes":55,"digest":"ff0d5b99cf5fd30fd70e7c10f03c11f6a588aa662a87d09fed8dbfa4678585c0"},"prev":"d7ca94fd57f94c3e73af57a484a64c82d2bd3faa60428cbc49b62f032d207980","hash":"e61616ff8d0a559813c51586f5d93c62879fad65d3505f618ac40a3b076ff637"}
', '{"salt":"ca8308fbe61073dea73da5e5729b3230","text":"{\"content\":[{\"type\": \"text\", \"text\": \"a kept result\"}]}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 82, 82, '7b6ae00a6abf464e04801f81506e6da4c14bb00351608a3380ce217c99748ac1', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764609294350,1798764609294350]]]', '{"seq":82,"at":"2027-01-01T00:50:09.294350Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"workspace.created","target":"ws_5212ed62f15e2198dccd","detail":{"name":"Side"},"prev":"1a314bd010a7919962c45e558dc762c25afdd70332f7d4d1cd0773e0eb50b5b1","hash":"7b6ae00a6abf464e04801f81506e6da4c14bb00351608a3380ce217c99748ac1"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 54, 54, 'dc791ce6202905c6e5b936357518dafdbdc7ef849d3df45fde4c315f3e6f8817', '[[{"s":0,"h":499656,"c":"agent","t":"desk_search","o":null,"n":false},[1,0,0,1798764606731384,1798764606731384]]]', '{"seq":54,"at":"2027-01-01T00:50:06.731384Z","type":"tool.called","call":"01a2ceb9-b50b-70fe-aa70-aaef5bc26b55","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_search","path":"mcp/tools/connection/desk/search","via":"/mcp","definition":"fc092c300ebd5611d6627f32138be0d305871df36f7a91ff1f5c004f91c8ed93","arguments":{"bytes":10,"digest":"be2a90d55ce4895a8c98e77bba0520938d2f3c3036a0da92a92294935e1516ae"},"prev":"e61616ff8d0a559813c51586f5d93c62879fad65d3505f618ac40a3b076ff637","hash":"dc791ce6202905c6e5b936357518dafdbdc7ef849d3df45fde4c315f3e6f8817"}
', '{"salt":"c6eb991a7e8095abfcef1841c15b698f","text":"{\"q\": \"x\"}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 55, 55, '878ca5f71162bc706258b5620196bc8eccff20242fe7413582dea602801e2cec', '[[{"s":0,"h":499656,"c":"agent","t":"desk_search","o":"ok","n":false},[1,5130,5130,1798764606731000,1798764606731000]]]', '{"seq":55,"at":"2027-01-01T00:50:06.739760Z","type":"tool.observed","call":"01a2ceb9-b50b-70fe-aa70-aaef5bc26b55","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_search","path":"mcp/tools/connection/desk/search","via":"/mcp","called":54,"micros":5130,"result":{"bytes":46,"digest":"07a5125841cdba8effe175abd24af12ce1ac3791b4af4600808497f90c9d4fc3"},"prev":"dc791ce6202905c6e5b936357518dafdbdc7ef849d3df45fde4c315f3e6f8817","hash":"878ca5f71162bc706258b5620196bc8eccff20242fe7413582dea602801e2cec"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 56, 56, '07aa064a07b0f3f418cbab1701b5fd0535054a7d6b69b424206ffe6493695d96', '[[{"s":0,"h":499656,"c":"agent","t":"desk_broken","o":null,"n":false},[1,0,0,1798764606747185,1798764606747185]]]', '{"seq":56,"at":"2027-01-01T00:50:06.747185Z","type":"tool.called","call":"01a2ceb9-b51b-716f-9797-aa1184907efa","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_broken","path":"mcp/tools/connection/desk/broken","via":"/mcp","definition":"d8af2b0f007f68b3aca4c1e0337ef27141f4831e3479234087826d0b5e151a87","arguments":{"bytes":2,"digest":"98393dce3dca10ac4f5142cba81f0ad6f3a527efc6e173a020eabe9568f7f2f4"},"prev":"878ca5f71162bc706258b5620196bc8eccff20242fe7413582dea602801e2cec","hash":"07aa064a07b0f3f418cbab1701b5fd0535054a7d6b69b424206ffe6493695d96"}
', '{"salt":"18648caca1a47a68144531e3fc020100","text":"{}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 57, 57, 'deef990ab6f25e13f718d910f748c1976513c8a248332e1c51bc069652177229', '[[{"s":0,"h":499656,"c":"agent","t":"desk_broken","o":"unknown","n":false},[1,5084,5084,1798764606747000,1798764606747000]]]', '{"seq":57,"at":"2027-01-01T00:50:06.759829Z","type":"tool.failed","call":"01a2ceb9-b51b-716f-9797-aa1184907efa","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_broken","path":"mcp/tools/connection/desk/broken","via":"/mcp","called":56,"micros":5084,"reason":"bad_reply","detail":"desk: it answered HTTP 500 Internal Server Error","prev":"07aa064a07b0f3f418cbab1701b5fd0535054a7d6b69b424206ffe6493695d96","hash":"deef990ab6f25e13f718d910f748c1976513c8a248332e1c51bc069652177229"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 58, 58, 'd66e7bd64ec5b5e006834b8f77140b38c2d7b248d7e3f165a56cd232aa19d920', '[[{"s":0,"h":499656,"c":"agent","t":"apps_work_double","o":"denied","n":false},[1,0,0,1798764606769904,1798764606769904]]]', '{"seq":58,"at":"2027-01-01T00:50:06.769904Z","type":"tool.denied","call":"01a2ceb9-b531-7177-9025-db2892a7e58e","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"apps_work_double","path":"mcp/tools/ingress/apps/work/double","via":"/mcp","reason":"rule","detail":"the rule `cap` says no: denied if `n > 100`","count":1,"arguments":{"bytes":10,"digest":"e7715124a2a85ee009282d51f080d63b5bbd881eb0f7bb3bbb350d01584b4e68"},"prev":"deef990ab6f25e13f718d910f748c1976513c8a248332e1c51bc069652177229","hash":"d66e7bd64ec5b5e006834b8f77140b38c2d7b248d7e3f165a56cd232aa19d920"}
', '{"salt":"30b78451375ef3e38e962dbbe6bf35ac","text":"{\"n\": 101}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 59, 59, '082c8df30f0d11c83c1a50b50f565204b7a6ed5340201a832433d58b3b488d7e', '[[{"s":0,"h":499656,"c":"looker","t":"desk_metered","o":"denied","n":false},[1,0,0,1798764606775418,1798764606775418]]]', '{"seq":59,"at":"2027-01-01T00:50:06.775418Z","type":"tool.denied","call":"01a2ceb9-b537-714d-860e-7c1089ece0c3","principal":"looker","token":"tok_44a73f35cabae5a5c1a1","tool":"desk_metered","path":"mcp/tools/connection/desk/metered","via":"/mcp","reason":"not_permitted","detail":"the caller lacks `mcp/tools/connection/desk/metered:call`","count":1,"arguments":{"bytes":2,"digest":"c2f9840bc397bf1844b64309e9906e820fc095c9e4f789bf33a28475624f667d"},"prev":"d66e7bd64ec5b5e006834b8f77140b38c2d7b248d7e3f165a56cd232aa19d920","hash":"082c8df30f0d11c83c1a50b50f565204b7a6ed5340201a832433d58b3b488d7e"}
', '{"salt":"aecc120f74d32eb77dfcfe68f92c0a40","text":"{}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 60, 60, 'e04712e1ed221d76ff554b00657fa70c70dcc4dbec7324890d9de958ef3ee7c1', '[[{"s":0,"h":499656,"c":"agent","t":"desk_metered","o":null,"n":false},[1,0,0,1798764606792592,1798764606792592]]]', '{"seq":60,"at":"2027-01-01T00:50:06.792592Z","type":"tool.called","call":"01a2ceb9-b548-70d5-99f4-3b6af55def0e","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_metered","path":"mcp/tools/connection/desk/metered","via":"/mcp","definition":"fc986bafe0e57f6f7ec7664413b5afc31e9fb7370be2ed324747967e76941d81","arguments":{"bytes":2,"digest":"06dc3b384d2c82ae49937122fbf20044beff9f224f278943030fc6f0cb758704"},"prev":"082c8df30f0d11c83c1a50b50f565204b7a6ed5340201a832433d58b3b488d7e","hash":"e04712e1ed221d76ff554b00657fa70c70dcc4dbec7324890d9de958ef3ee7c1"}
', '{"salt":"e2f74f07a01ae68fc8207b9fd839641a","text":"{}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 61, 61, '5ed7edd0fc74d1369db8d89542fd008a667dad8f72184a0b862803bad1e6b028', '[[{"s":0,"h":499656,"c":"agent","t":"desk_metered","o":"ok","n":false},[1,5334,5334,1798764606792000,1798764606792000]]]', '{"seq":61,"at":"2027-01-01T00:50:06.807825Z","type":"tool.observed","call":"01a2ceb9-b548-70d5-99f4-3b6af55def0e","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_metered","path":"mcp/tools/connection/desk/metered","via":"/mcp","called":60,"micros":5334,"result":{"bytes":46,"digest":"07a5125841cdba8effe175abd24af12ce1ac3791b4af4600808497f90c9d4fc3"},"prev":"e04712e1ed221d76ff554b00657fa70c70dcc4dbec7324890d9de958ef3ee7c1","hash":"5ed7edd0fc74d1369db8d89542fd008a667dad8f72184a0b862803bad1e6b028"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 62, 62, '9766a09ba11057be044e53880ea025b74a803ccc6c417e7ab1bde406748a6885', '[[{"s":0,"h":499656,"c":"agent","t":"desk_metered","o":null,"n":false},[1,0,0,1798764606812899,1798764606812899]]]', '{"seq":62,"at":"2027-01-01T00:50:06.812899Z","type":"tool.called","call":"01a2ceb9-b55c-723c-970f-4245d3e13807","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_metered","path":"mcp/tools/connection/desk/metered","via":"/mcp","definition":"fc986bafe0e57f6f7ec7664413b5afc31e9fb7370be2ed324747967e76941d81","arguments":{"bytes":2,"digest":"551335a22c89f2b5d4a21d7727b4ca08e6742fc5e0b7f99f107801b52d97e773"},"prev":"5ed7edd0fc74d1369db8d89542fd008a667dad8f72184a0b862803bad1e6b028","hash":"9766a09ba11057be044e53880ea025b74a803ccc6c417e7ab1bde406748a6885"}
', '{"salt":"b0bf03dfbce4813acce4ef62cea1cac1","text":"{}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 63, 63, 'aecd97db36f4832691cb5b037e2f7f972baab19de2cbe43fda7d716114efc0e7', '[[{"s":0,"h":499656,"c":"agent","t":"desk_metered","o":"ok","n":false},[1,4691,4691,1798764606812000,1798764606812000]]]', '{"seq":63,"at":"2027-01-01T00:50:06.831604Z","type":"tool.observed","call":"01a2ceb9-b55c-723c-970f-4245d3e13807","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_metered","path":"mcp/tools/connection/desk/metered","via":"/mcp","called":62,"micros":4691,"result":{"bytes":46,"digest":"07a5125841cdba8effe175abd24af12ce1ac3791b4af4600808497f90c9d4fc3"},"prev":"9766a09ba11057be044e53880ea025b74a803ccc6c417e7ab1bde406748a6885","hash":"aecd97db36f4832691cb5b037e2f7f972baab19de2cbe43fda7d716114efc0e7"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 64, 64, 'b1e61d789a8cd28945c9573cc6e0b3271845255621e4109ede6bb259ff0012fd', '[[{"s":0,"h":499656,"c":"agent","t":"desk_metered","o":null,"n":false},[1,0,0,1798764606835128,1798764606835128]]]', '{"seq":64,"at":"2027-01-01T00:50:06.835128Z","type":"tool.called","call":"01a2ceb9-b573-764d-b0d6-e3e735b8e84f","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_metered","path":"mcp/tools/connection/desk/metered","via":"/mcp","definition":"fc986bafe0e57f6f7ec7664413b5afc31e9fb7370be2ed324747967e76941d81","arguments":{"bytes":2,"digest":"8db1889f3df399ed97b80e314810b4637e22b27e3a292ca96ee1a5131b470ae8"},"prev":"aecd97db36f4832691cb5b037e2f7f972baab19de2cbe43fda7d716114efc0e7","hash":"b1e61d789a8cd28945c9573cc6e0b3271845255621e4109ede6bb259ff0012fd"}
', '{"salt":"b8534ce6b00c0134fcae9d569973421b","text":"{}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 65, 65, 'a3fe01fd1dc242cf6a975fa3533f6b30813d19bcad3ba79ffdb7d3179687db92', '[[{"s":0,"h":499656,"c":"agent","t":"desk_metered","o":"ok","n":false},[1,9099,9099,1798764606835000,1798764606835000]]]', '{"seq":65,"at":"2027-01-01T00:50:06.855838Z","type":"tool.observed","call":"01a2ceb9-b573-764d-b0d6-e3e735b8e84f","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_metered","path":"mcp/tools/connection/desk/metered","via":"/mcp","called":64,"micros":9099,"result":{"bytes":46,"digest":"07a5125841cdba8effe175abd24af12ce1ac3791b4af4600808497f90c9d4fc3"},"prev":"b1e61d789a8cd28945c9573cc6e0b3271845255621e4109ede6bb259ff0012fd","hash":"a3fe01fd1dc242cf6a975fa3533f6b30813d19bcad3ba79ffdb7d3179687db92"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 66, 66, '5d858fcaacb3876880323c23bee330b4a0314f8919b1e03f2b73fd2fe6ceaca8', '[[{"s":0,"h":499656,"c":"agent","t":"wiki:GET /user","o":null,"n":false},[1,0,0,1798764606863575,1798764606863575]]]', '{"seq":66,"at":"2027-01-01T00:50:06.863575Z","type":"tool.called","call":"01a2ceb9-b58f-7627-901d-3169a1e441bf","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"wiki:GET /user","path":"mcp/tools/connection/wiki/read-provider-resource","via":"/connect/call","definition":"e720577a2248e2179da275cf611220225d3671b3bd9a49c4e9429b4a2bb4bce4","arguments":{"bytes":27,"digest":"779166ded5a596cbefd1838a7e796387a6c373169443a78673f48bac080a1ce9"},"prev":"a3fe01fd1dc242cf6a975fa3533f6b30813d19bcad3ba79ffdb7d3179687db92","hash":"5d858fcaacb3876880323c23bee330b4a0314f8919b1e03f2b73fd2fe6ceaca8"}
', '{"salt":"2da5974a0843b2a0ec321f47f1c601a2","text":"{\"path\":\"/user\",\"query\":{}}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 67, 67, '680fffb7ee611d6ce1ab6d1f55b7f5e0ed1ae81b79e72ee09ecf1099d9ccb62e', '[[{"s":0,"h":499656,"c":"agent","t":"wiki:GET /user","o":"ok","n":false},[1,13188,13188,1798764606863000,1798764606863000]]]', '{"seq":67,"at":"2027-01-01T00:50:06.879857Z","type":"tool.observed","call":"01a2ceb9-b58f-7627-901d-3169a1e441bf","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"wiki:GET /user","path":"mcp/tools/connection/wiki/read-provider-resource","via":"/connect/call","called":66,"micros":13188,"result":{"bytes":242,"digest":"479fde6aa8b779b185d125bfe1694691cc05256b6f9d32bea610b8714fc3c123"},"prev":"5d858fcaacb3876880323c23bee330b4a0314f8919b1e03f2b73fd2fe6ceaca8","hash":"680fffb7ee611d6ce1ab6d1f55b7f5e0ed1ae81b79e72ee09ecf1099d9ccb62e"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 68, 68, '19da2e42a973ab882a1e47fc297152283be6967fca2617aff4518dc50bb22812', '[[{"s":0,"h":499656,"c":"agent","t":"github-static:GET /user","o":null,"n":false},[1,0,0,1798764606891249,1798764606891249]]]', '{"seq":68,"at":"2027-01-01T00:50:06.891249Z","type":"tool.called","call":"01a2ceb9-b5ab-73b6-96b1-72dc445208cb","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"github-static:GET /user","path":"mcp/tools/connection/github-static/read-provider-resource","via":"/connect/call","definition":"75d1eefc5aff2ebbf21b621c09d94daf9809a405c98d57faf9db20b84d800595","arguments":{"bytes":27,"digest":"4a960e6826147648028b58dc753dc8add5dec9d303667b2233ff2abf37e75168"},"prev":"680fffb7ee611d6ce1ab6d1f55b7f5e0ed1ae81b79e72ee09ecf1099d9ccb62e","hash":"19da2e42a973ab882a1e47fc297152283be6967fca2617aff4518dc50bb22812"}
', '{"salt":"131258d5bbe683004be33b4c79908174","text":"{\"path\":\"/user\",\"query\":{}}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 69, 69, '167ee79f41e07e775f4b4af7697c66cac46cb5e4872b4dfe0a9019558b646b47', '[[{"s":0,"h":499656,"c":"agent","t":"github-static:GET /user","o":"ok","n":false},[1,9202,9202,1798764606891000,1798764606891000]]]', '{"seq":69,"at":"2027-01-01T00:50:06.903857Z","type":"tool.observed","call":"01a2ceb9-b5ab-73b6-96b1-72dc445208cb","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"github-static:GET /user","path":"mcp/tools/connection/github-static/read-provider-resource","via":"/connect/call","called":68,"micros":9202,"result":{"bytes":242,"digest":"479fde6aa8b779b185d125bfe1694691cc05256b6f9d32bea610b8714fc3c123"},"prev":"19da2e42a973ab882a1e47fc297152283be6967fca2617aff4518dc50bb22812","hash":"167ee79f41e07e775f4b4af7697c66cac46cb5e4872b4dfe0a9019558b646b47"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 70, 70, 'e543f55467c2752a80dd26fb47ba6f5107ef0de7fd17876e817892f953c0da55', '[[{"s":0,"h":499656,"c":"agent","t":"desk_refund","o":"denied","n":false},[1,0,0,1798764606915320,1798764606915320]]]', '{"seq":70,"at":"2027-01-01T00:50:06.915320Z","type":"tool.denied","call":"01a2ceb9-b5c3-7169-b6a6-ed47715dfbca","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_refund","path":"mcp/tools/connection/desk/refund","via":"/mcp","reason":"not_approved","detail":"it waits for apr_62fa86d7d63c560ef962: that is the rule for every call of this tool","count":1,"arguments":{"bytes":13,"digest":"d830567accfc885f73105a41012dfd73abc213e59640c88942e23504ba24c8d1"},"prev":"167ee79f41e07e775f4b4af7697c66cac46cb5e4872b4dfe0a9019558b646b47","hash":"e543f55467c2752a80dd26fb47ba6f5107ef0de7fd17876e817892f953c0da55"}
', '{"salt":"aa1dbba8eb1e0de67c1069428f7a2460","text":"{\"amount\": 1}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 71, 71, '93658f6d9bf86a83d40e75fafca8187b5a4b6b7119c4918edf350a9a3816f1a3', '[[{"s":0,"h":499656,"c":"agent","t":"desk_refund","o":"denied","n":false},[1,0,0,1798764606926223,1798764606926223]]]', '{"seq":71,"at":"2027-01-01T00:50:06.926223Z","type":"tool.denied","call":"01a2ceb9-b5ce-7592-ad97-8e0fd903f468","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_refund","path":"mcp/tools/connection/desk/refund","via":"/mcp","reason":"not_approved","detail":"it waits for apr_8cd55f90ff3abeea3755: that is the rule for every call of this tool","count":1,"arguments":{"bytes":13,"digest":"3fa3534e48ed5f2ac7dd88e88932db92596b954b243b1e8afca363a411fc22ba"},"prev":"e543f55467c2752a80dd26fb47ba6f5107ef0de7fd17876e817892f953c0da55","hash":"93658f6d9bf86a83d40e75fafca8187b5a4b6b7119c4918edf350a9a3816f1a3"}
', '{"salt":"78805103bbf4abee3eb23f9389899a8d","text":"{\"amount\": 2}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 72, 72, '37753701847b49ef4bd4210de7a7dbb2bddc293cf720fd0357162b178d4fb3ff', '[[{"s":0,"h":499656,"c":"agent","t":"desk_refund","o":"denied","n":false},[1,0,0,1798764606939736,1798764606939736]]]', '{"seq":72,"at":"2027-01-01T00:50:06.939736Z","type":"tool.denied","call":"01a2ceb9-b5db-7276-b310-0e20898d5ff9","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_refund","path":"mcp/tools/connection/desk/refund","via":"/mcp","reason":"not_approved","detail":"it waits for apr_bb68596a27ed73dd0d16: that is the rule for every call of this tool","count":1,"arguments":{"bytes":13,"digest":"40834851e36867b3c70799b12f4aaac38687cd6b71b82fb648569dad310a7bfe"},"prev":"93658f6d9bf86a83d40e75fafca8187b5a4b6b7119c4918edf350a9a3816f1a3","hash":"37753701847b49ef4bd4210de7a7dbb2bddc293cf720fd0357162b178d4fb3ff"}
', '{"salt":"76c7be3ccaa2095bcf6bc282b1aca2a3","text":"{\"amount\": 3}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 73, 73, '6dfe2784c930e6acd8967deb6937573a290340a458ada5bf055c04f790f21ac2', '[[{"s":0,"h":499656,"c":"admin@example.com","t":null,"o":null,"n":false},[1,0,0,1798764606957126,1798764606957126]]]', '{"seq":73,"at":"2027-01-01T00:50:06.957126Z","type":"admin.changed","principal":"admin@example.com","token":"tok_e96ff002f41a925fd940","action":"approval.approved","target":"apr_62fa86d7d63c560ef962","detail":{"caller":"agent","tool":"desk_refund","note":null},"prev":"37753701847b49ef4bd4210de7a7dbb2bddc293cf720fd0357162b178d4fb3ff","hash":"6dfe2784c930e6acd8967deb6937573a290340a458ada5bf055c04f790f21ac2"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 74, 74, '5d16151dbdf45466048878dd18421c6c9bee1973e7d78a62a7657526d986d536', '[[{"s":0,"h":499656,"c":"agent","t":"desk_refund","o":null,"n":false},[1,0,0,1798764606968653,1798764606968653]]]', '{"seq":74,"at":"2027-01-01T00:50:06.968653Z","type":"tool.called","call":"01a2ceb9-b5f8-74e8-8852-e3e381e57d0b","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_refund","path":"mcp/tools/connection/desk/refund","via":"/mcp","definition":"5951e2975ad1afd16fbe96efd362c1c0e3e4076b7c7a72e5c2693e7f78292470","approval":{"id":"apr_62fa86d7d63c560ef962","by":"admin@example.com"},"arguments":{"bytes":13,"digest":"6c43bbe4c7cc631de9ffdf8b26a8bdc8faad8fb7eed32bdb29ead93f82d446ff"},"prev":"6dfe2784c930e6acd8967deb6937573a290340a458ada5bf055c04f790f21ac2","hash":"5d16151dbdf45466048878dd18421c6c9bee1973e7d78a62a7657526d986d536"}
', '{"salt":"b5a7a59c40e9438b88ad3996e41f7b2d","text":"{\"amount\": 1}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 75, 75, 'fae6582151ec6e0ae588a91d87b677fabde0591e512dec019675bdd944e869fe', '[[{"s":0,"h":499656,"c":"agent","t":"desk_refund","o":"ok","n":false},[1,8861,8861,1798764606968000,1798764606968000]]]', '{"seq":75,"at":"2027-01-01T00:50:06.983777Z","type":"tool.observed","call":"01a2ceb9-b5f8-74e8-8852-e3e381e57d0b","principal":"agent","token":"tok_94277c58941703ad0a72","tool":"desk_refund","path":"mcp/tools/connection/desk/refund","via":"/mcp","called":74,"micros":8861,"result":{"bytes":46,"digest":"07a5125841cdba8effe175abd24af12ce1ac3791b4af4600808497f90c9d4fc3"},"prev":"5d16151dbdf45466048878dd18421c6c9bee1973e7d78a62a7657526d986d536","hash":"fae6582151ec6e0ae588a91d87b677fabde0591e512dec019675bdd944e869fe"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 76, 76, '697f4ea3cfdc34ec9892140c9d8b95fb72c4fab94349dd22f89df583bfd63f7e', '[[{"s":0,"h":499656,"c":"admin@example.com","t":null,"o":null,"n":false},[1,0,0,1798764606997171,1798764606997171]]]', '{"seq":76,"at":"2027-01-01T00:50:06.997171Z","type":"admin.changed","principal":"admin@example.com","token":"tok_e96ff002f41a925fd940","action":"approval.rejected","target":"apr_8cd55f90ff3abeea3755","detail":{"caller":"agent","tool":"desk_refund","note":"not this one"},"prev":"fae6582151ec6e0ae588a91d87b677fabde0591e512dec019675bdd944e869fe","hash":"697f4ea3cfdc34ec9892140c9d8b95fb72c4fab94349dd22f89df583bfd63f7e"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 77, 77, '2636fb310ebd042c286a5a382005c120733f0570c69ad8d7131bd31c0e5e7063', '[[{"s":0,"h":499656,"c":"scheduler","t":null,"o":null,"n":false},[1,0,0,1798764607046628,1798764607046628]]]', '{"seq":77,"at":"2027-01-01T00:50:07.046628Z","type":"admin.changed","principal":"scheduler","token":"tok_5bbc8a4cbec079e2f849","action":"job.scheduled","target":"apps/work/double","detail":{"id":"01a2ceb9-b646-7140-a1b5-5aab71cd11a9","at":"2027-01-01T00:50:07.046045649Z"},"prev":"697f4ea3cfdc34ec9892140c9d8b95fb72c4fab94349dd22f89df583bfd63f7e","hash":"2636fb310ebd042c286a5a382005c120733f0570c69ad8d7131bd31c0e5e7063"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 78, 78, '57e2a11d20f15a7a7c4ba0947d8821a09058b23ec56efb769c482d32a56ad902', '[[{"s":0,"h":499656,"c":"scheduler","t":"apps/work/double","o":null,"n":false},[1,0,0,1798764607059289,1798764607059289]]]', '{"seq":78,"at":"2027-01-01T00:50:07.059289Z","type":"tool.called","call":"01a2ceb9-b653-718a-81e4-41c2e4290676","principal":"scheduler","tool":"apps/work/double","path":"jobs/apps/work/double","via":"job","definition":"f0dd58f8a4350c4a7cedf72a221b5f1cd0c08cbbf3790c1c92b883c9de6266f0","arguments":{"bytes":7,"digest":"b888a2e155df6688a7932a189819af3730948d8fa7f72ac52453f7bab6ee66e3"},"prev":"2636fb310ebd042c286a5a382005c120733f0570c69ad8d7131bd31c0e5e7063","hash":"57e2a11d20f15a7a7c4ba0947d8821a09058b23ec56efb769c482d32a56ad902"}
', '{"salt":"dc0ac7a571823022e9fa0ee79ec3b9ac","text":"{\"n\":4}"}');
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 79, 79, 'e3aff7260712b531a7bf4d4d115b306b749ee77a673d08f23d1e4ccb72145dbb', '[[{"s":0,"h":499656,"c":"scheduler","t":"apps/work/double","o":"ok","n":false},[1,339,339,1798764607059000,1798764607059000]]]', '{"seq":79,"at":"2027-01-01T00:50:07.066891Z","type":"tool.observed","call":"01a2ceb9-b653-718a-81e4-41c2e4290676","principal":"scheduler","tool":"apps/work/double","path":"jobs/apps/work/double","via":"job","called":78,"micros":339,"result":{"bytes":1,"digest":"658325b1f32c8396999ae42cb87c35f3ed342e89c125cc5d2fa194e772da0eb8"},"prev":"57e2a11d20f15a7a7c4ba0947d8821a09058b23ec56efb769c482d32a56ad902","hash":"e3aff7260712b531a7bf4d4d115b306b749ee77a673d08f23d1e4ccb72145dbb"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 80, 80, '7ab6924e2b4ab0c46b8fbdfce6d8720376d859a97d503bbc98b55b2b022a67f6', '[[{"s":0,"h":499656,"c":"scheduler","t":null,"o":null,"n":false},[1,0,0,1798764607126512,1798764607126512]]]', '{"seq":80,"at":"2027-01-01T00:50:07.126512Z","type":"admin.changed","principal":"scheduler","token":"tok_5bbc8a4cbec079e2f849","action":"job.scheduled","target":"apps/work/double","detail":{"id":"01a2ceb9-b693-70ca-aded-82563d3591d7","at":"2027-01-01T01:50:07Z"},"prev":"e3aff7260712b531a7bf4d4d115b306b749ee77a673d08f23d1e4ccb72145dbb","hash":"7ab6924e2b4ab0c46b8fbdfce6d8720376d859a97d503bbc98b55b2b022a67f6"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 81, 81, '1a314bd010a7919962c45e558dc762c25afdd70332f7d4d1cd0773e0eb50b5b1', '[[{"s":0,"h":499656,"c":"system:gateway","t":null,"o":null,"n":false},[1,0,0,1798764609198395,1798764609198395]]]', '{"seq":81,"at":"2027-01-01T00:50:09.198395Z","type":"admin.changed","principal":"system:gateway","action":"tools.listed","target":"desk","detail":{"changed":["search"],"pinned":[]},"prev":"7ab6924e2b4ab0c46b8fbdfce6d8720376d859a97d503bbc98b55b2b022a67f6","hash":"1a314bd010a7919962c45e558dc762c25afdd70332f7d4d1cd0773e0eb50b5b1"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_5212ed62f15e2198dccd', 1, 1, '63986510f67f1139d5a1fd480cc4abdb5a94190ded189014f5e4bc76fe15f827', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764609384930,1798764609384930]]]', '{"seq":1,"at":"2027-01-01T00:50:09.384930Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"token.created","target":"operator","detail":{"id":"tok_1c1c3c74f92faffe0282","grants":["*:*"],"expiresAt":null},"prev":"f0e2fabbafc046dacae126f93dbb5a8f47edf59692eff09bb9d8a6d621d1d9db","hash":"63986510f67f1139d5a1fd480cc4abdb5a94190ded189014f5e4bc76fe15f827"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_5212ed62f15e2198dccd', 2, 2, '58a20fbec68b89e012714e22be38a73029f47f98ccb5d0dcad62f49269243575', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764609494267,1798764609494267]]]', '{"seq":2,"at":"2027-01-01T00:50:09.494267Z","type":"admin.changed","principal":"operator","token":"tok_1c1c3c74f92faffe0282","action":"member.set","target":"clerk@example.com","detail":{"id":"usr_91bde6896b16251c26ae","role":"admin","roles":["system:user"]},"prev":"63986510f67f1139d5a1fd480cc4abdb5a94190ded189014f5e4bc76fe15f827","hash":"58a20fbec68b89e012714e22be38a73029f47f98ccb5d0dcad62f49269243575"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_5212ed62f15e2198dccd', 3, 3, '599bdb4d3601fbf7ef6889fea574b5dabb2bc42725288aa7f8699a25d4df50fe', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764609568218,1798764609568218]]]', '{"seq":3,"at":"2027-01-01T00:50:09.568218Z","type":"admin.changed","principal":"operator","token":"tok_1c1c3c74f92faffe0282","action":"token.created","target":"helpdesk","detail":{"id":"tok_bfdc649668bda76105df","roles":[],"grants":["mcp/prompts:get","mcp/resources:read","mcp/tools:call"],"attributes":{},"expiresAt":null},"prev":"58a20fbec68b89e012714e22be38a73029f47f98ccb5d0dcad62f49269243575","hash":"599bdb4d3601fbf7ef6889fea574b5dabb2bc42725288aa7f8699a25d4df50fe"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_5212ed62f15e2198dccd', 4, 4, '9b7e739bf35a6313fef9984762c07960be20af91be12313b4804ca8526cf9e0f', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764609771823,1798764609771823]]]', '{"seq":4,"at":"2027-01-01T00:50:09.771823Z","type":"admin.changed","principal":"operator","token":"tok_1c1c3c74f92faffe0282","action":"resource.put","target":"connections/github","detail":{"provider":"github","name":"default","manifest":null,"imported":null,"expires_at":null,"export":false,"personal":null,"repositories":null,"skipped":{},"allow":"reads","read":[],"record_results":[],"prefix":null,"era":null,"expose":[]},"prev":"599bdb4d3601fbf7ef6889fea574b5dabb2bc42725288aa7f8699a25d4df50fe","hash":"9b7e739bf35a6313fef9984762c07960be20af91be12313b4804ca8526cf9e0f"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_5212ed62f15e2198dccd', 5, 5, '69622a87edd7c6b70d0426c8f257f356ea468430e830923d577717b197610ca3', '[[{"s":0,"h":499656,"c":"helpdesk","t":"github:GET /user","o":null,"n":false},[1,0,0,1798764609852725,1798764609852725]]]', '{"seq":5,"at":"2027-01-01T00:50:09.852725Z","type":"tool.called","call":"01a2ceb9-c13c-776b-a6cd-72a32c520a3f","principal":"helpdesk","token":"tok_bfdc649668bda76105df","tool":"github:GET /user","path":"mcp/tools/connection/github/read-provider-resource","via":"/connect/call","definition":"75d1eefc5aff2ebbf21b621c09d94daf9809a405c98d57faf9db20b84d800595","arguments":{"bytes":27,"digest":"39d7b91d1c43096169e9a2b70a3d8a390adf600718788bba3514c544ef000268"},"prev":"9b7e739bf35a6313fef9984762c07960be20af91be12313b4804ca8526cf9e0f","hash":"69622a87edd7c6b70d0426c8f257f356ea468430e830923d577717b197610ca3"}
', '{"salt":"243589f9eff5ea2e806cc75e9e4c8a36","text":"{\"path\":\"/user\",\"query\":{}}"}');
INSERT INTO public.receipts VALUES ('ws_5212ed62f15e2198dccd', 6, 6, '0045ba13b954ac25fd9ab18d49e323f0653235b1654bf38673c0bb7e651401eb', '[[{"s":0,"h":499656,"c":"helpdesk","t":"github:GET /user","o":"ok","n":false},[1,5470,5470,1798764609852000,1798764609852000]]]', '{"seq":6,"at":"2027-01-01T00:50:09.864139Z","type":"tool.observed","call":"01a2ceb9-c13c-776b-a6cd-72a32c520a3f","principal":"helpdesk","token":"tok_bfdc649668bda76105df","tool":"github:GET /user","path":"mcp/tools/connection/github/read-provider-resource","via":"/connect/call","called":5,"micros":5470,"result":{"bytes":242,"digest":"479fde6aa8b779b185d125bfe1694691cc05256b6f9d32bea610b8714fc3c123"},"prev":"69622a87edd7c6b70d0426c8f257f356ea468430e830923d577717b197610ca3","hash":"0045ba13b954ac25fd9ab18d49e323f0653235b1654bf38673c0bb7e651401eb"}
', NULL);
INSERT INTO public.receipts VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 83, 83, '87fe6b76e8b398d90b0f2c264b35bbf6332a0814f2bbed0d3db83963435c542f', '[[{"s":0,"h":499656,"c":"operator","t":null,"o":null,"n":false},[1,0,0,1798764610376346,1798764610376346]]]', '{"seq":83,"at":"2027-01-01T00:50:10.376346Z","type":"admin.changed","principal":"operator","token":"tok_f811171a3659cc77b44d","action":"resource.put","target":"development-apps/draft","detail":{"digest":"9fcd084b37d134ee937adc3c8b41c99261db525217c55ef9a21052a0b0177928"},"prev":"7b6ae00a6abf464e04801f81506e6da4c14bb00351608a3380ce217c99748ac1","hash":"87fe6b76e8b398d90b0f2c264b35bbf6332a0814f2bbed0d3db83963435c542f"}
', NULL);


--
-- Data for Name: resources; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.resources VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'iam/roles', 'looker', 'res_1cd84f4fd097b06f07c6', 1, '{"acl":["mcp/tools/connection/desk/look:call"]}', NULL, 'null', 1798764603114650, 1798764603114650);
INSERT INTO public.resources VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'connections', 'desk', 'conn_6e26fe267eb6f749e3dd', 1, '{"provider":null,"name":null,"manifest":null,"imported":null,"expires_at":null,"export":false,"personal":null,"repositories":null,"skipped":{},"allow":"all","read":[],"record_results":["look"],"prefix":null,"era":null,"expose":[]}', 'dde4b9ad:Hhs6yItBR5fVpCoUgYbuLhha8WR3c0quMMwg60SawYP/e+czgO5amnuvjG8x0LcrXY0No5P3hepiBk8ovUsHvjLSqddTAIr5avLcth1L9wbq+PL9N7/hsiq9hc3jfFeE1ZxwMwXTZ1fgdtarZdsoDxNkQlfpMMgZRh+gb1ljoUOV13331Saxk7qj0QVxfZONB7XhMVhmiQ==', 'null', 1798764603115811, 1798764603115811);
INSERT INTO public.resources VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'rules', 'connections/desk/refund', 'res_2ced6dd2036731f253be', 1, '{"tools":["desk/refund"],"approval":true,"acl":[]}', NULL, 'null', 1798764603116343, 1798764603116343);
INSERT INTO public.resources VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'connections', 'notes', 'conn_7380a56f80ad099b6da9', 1, '{"provider":null,"name":null,"manifest":null,"imported":null,"expires_at":null,"export":false,"personal":null,"repositories":null,"skipped":{},"allow":"all","read":[],"record_results":[],"prefix":null,"era":null,"expose":[]}', 'dde4b9ad:FNHZ7jCjpzbLm2DobP5srf6upXXq8aGQ7jZ+aDy9JGFeaVKJXRLRYNlhWFGtQAKIaeyDTVd5TfrKwCxzurPQkR+KkGM86AMKQhzcmr9D1tiScT2at8OsMiarOPo8pSWC6DgJD34Pim+9MMqA94XjRzD7hUTBa2V2WASOrZ8ACgZ3qu8EcyQWo+Yi9A==', '{"is_valid":true,"at":"2027-01-01T00:50:03.687680771Z"}', 1798764603116851, 1798764603703531);
INSERT INTO public.resources VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'connections', 'wiki', 'conn_228989c74c8e951434c4', 1, '{"provider":"notion","name":null,"manifest":null,"imported":null,"expires_at":null,"export":false,"personal":null,"repositories":null,"skipped":{},"allow":"reads","read":[],"record_results":[],"prefix":null,"era":null,"expose":[]}', 'dde4b9ad:2ahC4zvxq3qo+6M24345DMs1eLF/IyjPYkC1EPxkrwiHuGBb/vMJ23ZJAlt3wM21arGC+RryHPlpEMyr/3C0g30nx9To+E4C6C9EJ5CXBWG3rsq59kX1BGh6VC2W7WLNWqEA6usYT9lhq5+hq2ZXWjPhyi+UFpRA3WOWxH0eOrq4igEvgqM56MrQCv6wkYsAIRSf/5uceC7dwm7ataWNC8fVwgxeNe5NLRNACXpcaHr2Kga98w4wqqc6z7Cx8GAR7IVg8EpMbTqhoXOcz+A0zpc6vUP2AKtdaTO+d0fB4WXV5WwzmD2zl7GLiIXpiEQcco+tg6xN5KzYVS5l3jOi2xjeHOkpA/xAQMqHnBIEE6fDmIPs8w1E4+Y+9WNjlzJl7lRtdxJ4gB6vjbf3nEMC6aqLfmjI1ZoBWQ+VRbiNg/cShkV101jp2A5epxa8Wi9os9ZAqKlsRjQdJLftIt3Vi73vplTGTb9K4Xr5pd4rX1x6yvfwN7clXRAc9mQN7UnRgUni6Xgv51aPQ4I/xMl1Il+O86IOAyS4/LUh6fB7zhWYa97Xic24jAGJAB7087nbJ/plC/tEzCCFtcwIXqslnngrglBKKg==', '{"is_valid":true,"at":"2027-01-01T00:50:03.463967439Z"}', 1798764603117388, 1798764603484241);
INSERT INTO public.resources VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'connections', 'own', 'conn_2c9c1749b85ad3dcd74e', 1, '{"provider":"github","name":null,"manifest":null,"imported":null,"expires_at":null,"export":false,"personal":{"mode":"oauth","authorizationUrl":"https://github.com/login/oauth/authorize","tokenUrl":"https://github.com/login/oauth/access_token","scopes":["repo"],"scopeSeparator":null,"authorizationParams":{},"clientAuth":"post"},"repositories":null,"skipped":{},"allow":"reads","read":[],"record_results":[],"prefix":null,"era":null,"expose":[]}', 'dde4b9ad:QioJg7PAO3s1i2Is2gkRUgDj5dDT808ErKBoEwKdNEmgV4SaIEoeClRMsIuRNG8c8iuVX7Y8la84K+Z03k3LZGLGwEJnqOqw4k/CdGGpC7Wyx5I+g3Ck4Yky+wGBJq4cw73YWuJZuExPIhMq3M5S0OQd80fpMeV19+xn89Td9utmZYlgwNyTXvYSjfUoC9OvgmR+VAoqVKjrZefG5QavXssrf6Yaiai9yS9j5BusnaCeFbqTGiWTGSJfmK1ha5agPpCBVu6WiPPTBz4oSKWs75rgNFcLZObTIWcs5g==', 'null', 1798764603117999, 1798764603117999);
INSERT INTO public.resources VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'quotas', 'daily', 'res_6ae73c776ca5553e348b', 1, '{"tools":["desk_metered"],"limit":"5","every":"1d","per":["token"],"then":"deny"}', NULL, 'null', 1798764603118558, 1798764603118558);
INSERT INTO public.resources VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'apps', 'work', 'res_ca721e7dd66060d1b0d8', 1, '{"app":{"manifest":{"id":"work","components":[{"id":"double.hrc"}],"ingresses":[{"id":"double","componentId":"double.hrc","type":"mcp","properties":{},"execution":{"authority":"acl","acl":[]}}],"settings":{},"registryEntries":[],"views":[],"jobDefinitions":{"double":{"componentId":"double.hrc","acl":[],"retry":{"maxAttempts":1,"delaySeconds":30}}},"rules":{}},"files":{"components/double.hrc":"param n: number\nfrom n * 2\n"}},"is_active":true}', NULL, 'null', 1798764603119133, 1798764603119133);
INSERT INTO public.resources VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'connections', 'github-static', 'conn_2eab6aa4f8d758e4814d', 0, '{"provider":"github","name":"static","manifest":null,"imported":null,"expires_at":null,"export":false,"personal":null,"repositories":null,"skipped":{},"allow":"reads","read":[],"record_results":[],"prefix":null,"era":null,"expose":[]}', 'dde4b9ad:bSIVBT6M0kD8bWUvZZ6tO3DINrGeKGVZ/je06583sX4+d4gyewu86oFDS4VcoLkro69l5Kc7j3rE36WuNXenHYlvPNrwajQdgdI/rlwouxO0YPYfQvC6oGSIw3YGjGgkb4r1b4Cr2lN1+Uy6HlaJWuLnxv1cRe6EkXGh65bPv7mVt1F16yBGYbiUv4AEC3vOm6oyLgAET4Jc2+uh+S8sN/WOnKOE5BpScRGUqXU7fdGpEsf40c9twuFNi/RUCfG5tOFqd2kf+FFxSH4I2u9Fh18Q5wGAVMOiCagLELCbsuV88ehMONZtH3aWpz2BiaR88ZsVEitYzwHi', '{"is_valid":true,"at":"2027-01-01T00:50:03.9170611Z"}', 1798764604001869, 1798764604001869);
INSERT INTO public.resources VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'iam/roles', 'noter', 'res_5282da025b9e0d52afaa', 0, '{"acl":["mcp/tools/connection/notes:call","mcp/tools/connection/own:call"]}', NULL, 'null', 1798764604123392, 1798764604123392);
INSERT INTO public.resources VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'rules', 'cap', 'res_57c48502998bf961ac81', 0, '{"tools":["apps_work_double"],"deny":"n > 100","acl":[]}', NULL, 'null', 1798764604191400, 1798764604191400);
INSERT INTO public.resources VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'registry', 'greeting', 'res_7214b0e72fca2139b354', 0, 'null', 'dde4b9ad:wHz65wsExcAdmGnyYYSllryX3TpBR8uOcOBPxi0US6oCGe0=', 'null', 1798764604258566, 1798764604258566);
INSERT INTO public.resources VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'components', 'greet.hrc', 'res_48e9b77f6286081fd24a', 0, '{"code":"from ''hello''"}', NULL, 'null', 1798764604323823, 1798764604323823);
INSERT INTO public.resources VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'ingresses', 'greet', 'res_a710aa09d2ac6080efc7', 0, '{"componentId":"greet.hrc","type":"mcp","properties":{},"execution":{"authority":"acl","acl":[]}}', NULL, 'null', 1798764604386453, 1798764604386453);
INSERT INTO public.resources VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'links', 'own/usr_91bde6896b16251c26ae', 'res_e4ab20704a8faf112121', 0, '{"connection":"own","principal":"usr_91bde6896b16251c26ae","place":"2293c5b62e106b7764f170670bd7073e0065d6d2ebaeac66129d9c3eb98a0fbc","page":"http://127.0.0.1:43989/console/default/link/own/usr_91bde6896b16251c26ae"}', 'dde4b9ad:3ZOMfmZumBqEv4dprwkyT/ss4DyAh7RqSGzzSLe+Mkdj5vxSa0rf8pggN70XbSXN1NiIpDKJ0389YVv7GyqZ/+T75R2qyZfTjGdL2J+RhRGXm41fkp5pY/djhmXCKPti4hwRLNSHKbKt6XxyDIyIS/7EKHYhzTItQoBRkpHETB45meKmHazsZW4QE14NWWjq8QeZ0GlSZ3bIIGh9haZwXGRzXjByT+chKMVZeT6Ag2ZUFAVeWmL+s5RScgdYbk1jHg3X8sBJFvHdbuEQa3kkOVbelclO4+GaDMqx4Ji/GxSOIMYXOcTb2OlwTFplgV/qOMkJshnkOsoQYrw=', '{"is_valid":true,"at":"2027-01-01T00:50:05.834823598Z"}', 1798764605846602, 1798764605846602);
INSERT INTO public.resources VALUES ('ws_5212ed62f15e2198dccd', 'connections', 'github', 'conn_b9b10adba515d7ee20e9', 0, '{"provider":"github","name":"default","manifest":null,"imported":null,"expires_at":null,"export":false,"personal":null,"repositories":null,"skipped":{},"allow":"reads","read":[],"record_results":[],"prefix":null,"era":null,"expose":[]}', 'dde4b9ad:P+uU7TjyIEDTLk0MRzvHxghP9rik5wmUFY6pKAhVcoVd+Pgx9WQzYpOlL6XsvNCsgWkg1b1dct2NTftdoR0GlXSDb32AV3VQSIRwQM3Oc8YphIFugwqSFSlpCpY9ClLT8oeGNmKArjf644aeSVuVLZaHNByjTwLHndsJIyB+rVO4rklGnltplFc6lQ1nUxMyVTRF9ggsc4776qPAVvnlAkp6WFxIVqBUglVQAOiX2k+bSzd4LFcmtdDWoe5ktEKtmrVmN1DOLdu3AVx8cbdq4bZ/vOoOiN0wJzYULZzbZeqdc0kAV8uzOwpHVJPTgvjYuoCjaScfsA==', '{"is_valid":true,"at":"2027-01-01T00:50:09.719691839Z"}', 1798764609771350, 1798764609771350);
INSERT INTO public.resources VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'development-apps', 'draft', 'res_bcf97d4d58065e5f3e07', 0, '{"app":{"manifest":{"id":"draft","components":[{"id":"one.hrc"}],"ingresses":[{"id":"one","componentId":"one.hrc","type":"mcp","properties":{},"execution":{"authority":"acl","acl":[]}}],"settings":{},"registryEntries":[],"views":[],"jobDefinitions":{},"rules":{}},"files":{"components/one.hrc":"from 1\n"}},"session":"dev_1631fc8c13998a7ffe87"}', 'dde4b9ad:uKmyPvZyZ+882xPNhalxvI6eAUq1obTxtkK8CuG/', 'null', 1798764610375715, 1798764610375715);


--
-- Data for Name: tallies; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'all', 499656, '', 19, 11, 2, 5, 14, 71861, 13188, 1798764607059289);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'caller', 499656, 'agent', 13, 8, 0, 4, 9, 65767, 13188, 1798764606968653);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'caller', 499656, 'clerk@example.com', 2, 1, 1, 0, 2, 5229, 5208, 1798764605934489);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'caller', 499656, 'looker', 1, 0, 0, 1, 0, 0, 0, 1798764606775418);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'caller', 499656, 'operator', 1, 0, 1, 0, 1, 17, 17, 1798764605785170);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'caller', 499656, 'revoked', 1, 1, 0, 0, 1, 509, 509, 1798764604678290);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'caller', 499656, 'scheduler', 1, 1, 0, 0, 1, 339, 339, 1798764607059289);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'tool', 499656, 'apps/work/double', 1, 1, 0, 0, 1, 339, 339, 1798764607059289);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'tool', 499656, 'apps_work_double', 2, 1, 0, 1, 1, 509, 509, 1798764606769904);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'tool', 499656, 'desk_broken', 1, 0, 0, 0, 1, 5084, 5084, 1798764606747185);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'tool', 499656, 'desk_look', 1, 1, 0, 0, 1, 5178, 5178, 1798764606709758);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'tool', 499656, 'desk_metered', 4, 3, 0, 1, 3, 19124, 9099, 1798764606835128);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'tool', 499656, 'desk_refund', 4, 1, 0, 3, 1, 8861, 8861, 1798764606968653);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'tool', 499656, 'desk_search', 1, 1, 0, 0, 1, 5130, 5130, 1798764606731384);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'tool', 499656, 'github-static:GET /user', 1, 1, 0, 0, 1, 9202, 9202, 1798764606891249);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'tool', 499656, 'notes_whoami', 1, 1, 0, 0, 1, 5208, 5208, 1798764605934489);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'tool', 499656, 'own:GET /user', 1, 0, 1, 0, 1, 17, 17, 1798764605785170);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'tool', 499656, 'own_read-provider-resource', 1, 0, 1, 0, 1, 21, 21, 1798764605801176);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 1, 'tool', 499656, 'wiki:GET /user', 1, 1, 0, 0, 1, 13188, 13188, 1798764606863575);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'all', 499656, '', 19, 11, 2, 5, 14, 71861, 13188, 1798764607059289);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'caller', 499656, 'agent', 13, 8, 0, 4, 9, 65767, 13188, 1798764606968653);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'caller', 499656, 'clerk@example.com', 2, 1, 1, 0, 2, 5229, 5208, 1798764605934489);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'caller', 499656, 'looker', 1, 0, 0, 1, 0, 0, 0, 1798764606775418);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'caller', 499656, 'operator', 1, 0, 1, 0, 1, 17, 17, 1798764605785170);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'caller', 499656, 'revoked', 1, 1, 0, 0, 1, 509, 509, 1798764604678290);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'caller', 499656, 'scheduler', 1, 1, 0, 0, 1, 339, 339, 1798764607059289);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'tool', 499656, 'apps/work/double', 1, 1, 0, 0, 1, 339, 339, 1798764607059289);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'tool', 499656, 'apps_work_double', 2, 1, 0, 1, 1, 509, 509, 1798764606769904);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'tool', 499656, 'desk_broken', 1, 0, 0, 0, 1, 5084, 5084, 1798764606747185);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'tool', 499656, 'desk_look', 1, 1, 0, 0, 1, 5178, 5178, 1798764606709758);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'tool', 499656, 'desk_metered', 4, 3, 0, 1, 3, 19124, 9099, 1798764606835128);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'tool', 499656, 'desk_refund', 4, 1, 0, 3, 1, 8861, 8861, 1798764606968653);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'tool', 499656, 'desk_search', 1, 1, 0, 0, 1, 5130, 5130, 1798764606731384);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'tool', 499656, 'github-static:GET /user', 1, 1, 0, 0, 1, 9202, 9202, 1798764606891249);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'tool', 499656, 'notes_whoami', 1, 1, 0, 0, 1, 5208, 5208, 1798764605934489);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'tool', 499656, 'own:GET /user', 1, 0, 1, 0, 1, 17, 17, 1798764605785170);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'tool', 499656, 'own_read-provider-resource', 1, 0, 1, 0, 1, 21, 21, 1798764605801176);
INSERT INTO public.tallies VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 24, 'tool', 499656, 'wiki:GET /user', 1, 1, 0, 0, 1, 13188, 13188, 1798764606863575);
INSERT INTO public.tallies VALUES ('ws_5212ed62f15e2198dccd', 1, 'all', 499656, '', 1, 1, 0, 0, 1, 5470, 5470, 1798764609852725);
INSERT INTO public.tallies VALUES ('ws_5212ed62f15e2198dccd', 1, 'caller', 499656, 'helpdesk', 1, 1, 0, 0, 1, 5470, 5470, 1798764609852725);
INSERT INTO public.tallies VALUES ('ws_5212ed62f15e2198dccd', 1, 'tool', 499656, 'github:GET /user', 1, 1, 0, 0, 1, 5470, 5470, 1798764609852725);
INSERT INTO public.tallies VALUES ('ws_5212ed62f15e2198dccd', 24, 'all', 499656, '', 1, 1, 0, 0, 1, 5470, 5470, 1798764609852725);
INSERT INTO public.tallies VALUES ('ws_5212ed62f15e2198dccd', 24, 'caller', 499656, 'helpdesk', 1, 1, 0, 0, 1, 5470, 5470, 1798764609852725);
INSERT INTO public.tallies VALUES ('ws_5212ed62f15e2198dccd', 24, 'tool', 499656, 'github:GET /user', 1, 1, 0, 0, 1, 5470, 5470, 1798764609852725);


--
-- Data for Name: tokens; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.tokens VALUES ('tok_f811171a3659cc77b44d', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_b2d0c2a35251e68c25eb', NULL, '27713a46aa3481f576a74cfce98079c6975ce1aad9d11f1842e20cd1e756b6c4', '["*:*"]', '{"purpose":"service","searches":false}', 3, 1798764603173245, NULL, NULL);
INSERT INTO public.tokens VALUES ('tok_94277c58941703ad0a72', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_c3200daaa3d7837f17bf', NULL, '4911437275c62c013686fa6c5bc6e0bac731006fd8b6f3e86fe93f402fc24073', '["mcp/prompts:get","mcp/resources:read","mcp/tools:call","mcp/tools:write"]', '{"purpose":"service","searches":false}', 5, 1798764604460250, NULL, NULL);
INSERT INTO public.tokens VALUES ('tok_44a73f35cabae5a5c1a1', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_a8a0813b2689f3ad149f', NULL, 'ad9941a71de9ccc6c73560ac765cb74c2556dc51f1ed8612720ac097d4007733', '["*:*"]', '{"purpose":"service","searches":false}', 7, 1798764604531862, NULL, NULL);
INSERT INTO public.tokens VALUES ('tok_c36c872a68c812809d1d', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_5d59853de776ae5a5600', NULL, 'ba6e72901348997feb05de9f30a1bbf6cb705cc4e8e21f3f485f3f09cbb4c3fe', '["mcp/prompts:get","mcp/resources:read","mcp/tools:call"]', '{"purpose":"service","searches":false}', 9, 1798764604613926, NULL, 1798764604743351);
INSERT INTO public.tokens VALUES ('tok_edda1e8458660362f60d', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_f141745fed7a6a1aa6ab', NULL, 'fc63f3253b40c99bfe92ccb56082d329e00f7834f1cb332979b7aa06807b7a42', '["mcp/tools/connection/desk:call","tokens:create"]', '{"purpose":"service","searches":false}', 12, 1798764604850956, NULL, NULL);
INSERT INTO public.tokens VALUES ('tok_87c12f532b48227f07a6', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_6df4b74b798441369301', 'tok_edda1e8458660362f60d', '6132c8d85560151b981f2e9f2fe4d6ac76f30aa7728a61d293c88ea9bedd5833', '["mcp/tools/connection/desk/look:call"]', '{"purpose":"service","searches":false}', 14, 1798764604931255, NULL, NULL);
INSERT INTO public.tokens VALUES ('tok_02cd91b5e07182d89a3b', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_f4064a8f3a2abf47ed77', NULL, '496cb1c0dbd652357016a39e83e0d1d3c2ba7bf124dfbfd491daa95ee9cf22c4', '["mcp/prompts:get","mcp/resources:read","mcp/tools:call"]', '{"purpose":"service","searches":false}', 16, 1798764605037112, 1798768204986463, NULL);
INSERT INTO public.tokens VALUES ('tok_5bbc8a4cbec079e2f849', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_fc2ae6d9a4d81b967620', NULL, '10edd3c7a26661c6dfe4279173e2939390e7a8f061cc79dc5767005c694332de', '["jobs/apps/work/double:schedule"]', '{"purpose":"service","searches":false}', 18, 1798764605119389, NULL, NULL);
INSERT INTO public.tokens VALUES ('tok_b9b1de0b7b6ec4e1f23e', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'usr_dc6f6bb674d573284d97', NULL, 'b88b2631e33757887964fc024794af757e669963f418a201a02954cec308324d', '["*:*"]', '{"purpose":"browser"}', 21, 1798764605363780, 1798807805363651, NULL);
INSERT INTO public.tokens VALUES ('tok_e96ff002f41a925fd940', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'usr_dc6f6bb674d573284d97', NULL, 'c8381ee00b63554d17d7fc9f34e4db169d586ae90c340d9053b8b515689fe11a', '["*:*"]', '{"purpose":"terminal"}', 22, 1798764605448174, 1798807805448178, NULL);
INSERT INTO public.tokens VALUES ('tok_6ea2b7f5513b0d12ff03', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'svc_313325aa10ee8de08b96', NULL, 'ef6be3184fed610e645e878074c61ce90f37816d4a25b07a2487afde37d892cb', '["mcp/prompts:get","mcp/resources:read","mcp/tools:call"]', '{"purpose":"service","searches":false}', 24, 1798764605506088, NULL, NULL);
INSERT INTO public.tokens VALUES ('tok_5318456211e47f4fc516', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'usr_91bde6896b16251c26ae', NULL, '16dc4efcc981d6ffb48b999f5c306ca0e04806a728369787ad43d15442f45f6b', '["*:*"]', '{"purpose":"browser"}', 26, 1798764605683485, 1798807805683393, NULL);
INSERT INTO public.tokens VALUES ('tok_bccf0baea4a17638cc20', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'usr_91bde6896b16251c26ae', NULL, 'd31e580cf39fdb365a0eb81ed289bf61709bb116e708e72f31b48f169c1bff13', '["*:*"]', '{"purpose":"terminal"}', 27, 1798764605758850, 1798807805758852, NULL);
INSERT INTO public.tokens VALUES ('tok_e8391168a3bacfd5bf77', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'usr_91bde6896b16251c26ae', NULL, 'cd016b63af18b39f7b07891b587e39015a9204eff7e39c9902f6917fad888224', '["graph:all-rows","graph:field","graph:query","jobs:schedule","mcp/prompts:get","mcp/resources:read","mcp/tools:call","registry:read"]', '{"purpose":"consent","client":"Editor"}', 28, 1798764605891203, 1806540605891209, NULL);
INSERT INTO public.tokens VALUES ('tok_db6eda3719993a70e7af', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'usr_91bde6896b16251c26ae', 'tok_e8391168a3bacfd5bf77', 'f99db3059ff4080542fb7f68878370ab44b25bea4b838861cba072e056f9193c', '["*:*"]', '{"purpose":"access"}', 29, 1798764605915394, 1798768205914636, NULL);
INSERT INTO public.tokens VALUES ('tok_525a1ca5ef6c462601df', 'ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'usr_de8e8314f8358e39f17d', NULL, '31ee781832298600e9b16e49e06b4ad45f1017e9cbf700f54fa707de1549a015', '["*:*"]', '{"purpose":"browser"}', 31, 1798764606141403, 1798807806141324, NULL);
INSERT INTO public.tokens VALUES ('tok_1c1c3c74f92faffe0282', 'ws_5212ed62f15e2198dccd', 'svc_b2d0c2a35251e68c25eb', 'tok_f811171a3659cc77b44d', 'd2269092fbe133432042a4831e026129e5afb952c9f69164ac9e85b57cbbb563', '["*:*"]', '{"purpose":"service","searches":false}', 1, 1798764609383464, NULL, NULL);
INSERT INTO public.tokens VALUES ('tok_bfdc649668bda76105df', 'ws_5212ed62f15e2198dccd', 'svc_f8c3d8619de2623aef46', NULL, 'bfdb2f1170a5b39604a60270efbb807a337428ce76b582860aa14b5106466ac7', '["mcp/prompts:get","mcp/resources:read","mcp/tools:call"]', '{"purpose":"service","searches":false}', 4, 1798764609567571, NULL, NULL);


--
-- Data for Name: vouchers; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.vouchers VALUES ('256c80801655af1da424fce4f23d5a1fa9145825972306e649c290105a5e0c09', 'tok_e8391168a3bacfd5bf77', '{"client":"f4eb7de83275dc5a04a396fa98910f972525c4d9ab7d1fa00769ba095ad8eb2f","audience":"/mcp","proof":["http://127.0.0.1:4567/callback","E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"]}', 1798764725891602, 1798764605916161, 'dde4b9ad:Q9O0iekebiEGWInIf9O40hrRMp6MD5WFClhaQJVVMCV1vRduyLBmKTwPU67D8qySKM0150vFuqHRPjHQi0yNcWn8xDrGxdg6IQqLNq33mDoKpqGC1tDjSl/2WecD9ht7MEmSEfK2P1vxAQqFsDxr1m3cvZAi8kt9+nziNeNw7v1aExHax/NePz0pUgt7pF0XRpoqo1rxW26r6AawFsJhxclNLAHQaaqAaSK8srlEyr4Gjn1mC/v5EQHs2Rz2F4upxJkAeMvtd1v9QYzAKApPHhUIFbhSCg==');
INSERT INTO public.vouchers VALUES ('588dc2955efb0d6c3c170547a7a128c9a2888e58fd9d934d359f7bccb8e83835', 'tok_e8391168a3bacfd5bf77', '{"client":"f4eb7de83275dc5a04a396fa98910f972525c4d9ab7d1fa00769ba095ad8eb2f","audience":"/mcp","proof":null}', 1806540605891209, NULL, NULL);


--
-- Data for Name: workspaces; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.workspaces VALUES ('ws_2b99350e0db97ad0cbcb55c20ee8bafa', 'org_default', 'Default', 'default', 1798764602878864, 1798764602878864, 24, 31, 1, NULL);
INSERT INTO public.workspaces VALUES ('ws_5212ed62f15e2198dccd', 'org_default', 'Side', 'side', 1798764609292890, 1798764609292890, 2, 4, 0, NULL);


--
-- Name: _sqlx_migrations _sqlx_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);


--
-- Name: accounts accounts_email_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_email_key UNIQUE (email);


--
-- Name: accounts accounts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (principal);


--
-- Name: accounts accounts_subject_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_subject_key UNIQUE (subject);


--
-- Name: approvals approvals_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);


--
-- Name: attempts attempts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (subject);


--
-- Name: checkpoints checkpoints_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (workspace, day, stretch);


--
-- Name: grants grants_connection_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_connection_key UNIQUE (connection);


--
-- Name: grants grants_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_pkey PRIMARY KEY (id);


--
-- Name: installation installation_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (id);


--
-- Name: invitations invitations_digest_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.invitations
    ADD CONSTRAINT invitations_digest_key UNIQUE (digest);


--
-- Name: invitations invitations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.invitations
    ADD CONSTRAINT invitations_pkey PRIMARY KEY (email);


--
-- Name: jobs jobs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);


--
-- Name: leases leases_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (resource);


--
-- Name: links links_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.links
    ADD CONSTRAINT links_pkey PRIMARY KEY (digest);


--
-- Name: listings listings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.listings
    ADD CONSTRAINT listings_pkey PRIMARY KEY (connection);


--
-- Name: members members_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (workspace, principal);


--
-- Name: meters meters_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.meters
    ADD CONSTRAINT meters_pkey PRIMARY KEY (workspace, quota, subject);


--
-- Name: organizations organizations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.organizations
    ADD CONSTRAINT organizations_pkey PRIMARY KEY (id);


--
-- Name: parts parts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.parts
    ADD CONSTRAINT parts_pkey PRIMARY KEY (workspace, segment, part);


--
-- Name: principals principals_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.principals
    ADD CONSTRAINT principals_pkey PRIMARY KEY (id);


--
-- Name: progress progress_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.progress
    ADD CONSTRAINT progress_pkey PRIMARY KEY (workspace);


--
-- Name: receipts receipts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (workspace, first_seq);


--
-- Name: resources resources_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.resources
    ADD CONSTRAINT resources_pkey PRIMARY KEY (workspace, kind, id);


--
-- Name: resources resources_uid_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.resources
    ADD CONSTRAINT resources_uid_key UNIQUE (uid);


--
-- Name: tallies tallies_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (workspace, hours, kind, start, name);


--
-- Name: tokens tokens_digest_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_digest_key UNIQUE (digest);


--
-- Name: tokens tokens_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);


--
-- Name: vouchers vouchers_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.vouchers
    ADD CONSTRAINT vouchers_pkey PRIMARY KEY (digest);


--
-- Name: workspaces workspaces_organization_slug_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.workspaces
    ADD CONSTRAINT workspaces_organization_slug_key UNIQUE (organization, slug);


--
-- Name: workspaces workspaces_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.workspaces
    ADD CONSTRAINT workspaces_pkey PRIMARY KEY (id);


--
-- Name: approvals_by_expiry; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX approvals_by_expiry ON public.approvals USING btree (workspace, expires_at);


--
-- Name: jobs_by_time; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_by_time ON public.jobs USING btree (due_at);


--
-- Name: members_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX members_by_age ON public.members USING btree (workspace, issued);


--
-- Name: principals_by_name; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX principals_by_name ON public.principals USING btree (name);


--
-- Name: tokens_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX tokens_by_age ON public.tokens USING btree (workspace, issued);


--
-- Name: tokens_by_principal; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX tokens_by_principal ON public.tokens USING btree (principal);


--
-- Name: vouchers_by_expiry; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX vouchers_by_expiry ON public.vouchers USING btree (expires_at);


--
-- Name: accounts accounts_principal_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_principal_fkey FOREIGN KEY (principal) REFERENCES public.principals(id);


--
-- Name: approvals approvals_workspace_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_workspace_fkey FOREIGN KEY (workspace) REFERENCES public.workspaces(id);


--
-- Name: grants grants_connection_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_connection_fkey FOREIGN KEY (connection) REFERENCES public.resources(uid) ON DELETE CASCADE;


--
-- Name: invitations invitations_maker_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.invitations
    ADD CONSTRAINT invitations_maker_fkey FOREIGN KEY (maker) REFERENCES public.principals(id);


--
-- Name: jobs jobs_workspace_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_workspace_fkey FOREIGN KEY (workspace) REFERENCES public.workspaces(id);


--
-- Name: leases leases_resource_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_resource_fkey FOREIGN KEY (resource) REFERENCES public.resources(uid) ON DELETE CASCADE;


--
-- Name: listings listings_connection_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.listings
    ADD CONSTRAINT listings_connection_fkey FOREIGN KEY (connection) REFERENCES public.resources(uid) ON DELETE CASCADE;


--
-- Name: members members_principal_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_principal_fkey FOREIGN KEY (principal) REFERENCES public.principals(id);


--
-- Name: members members_workspace_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_workspace_fkey FOREIGN KEY (workspace) REFERENCES public.workspaces(id);


--
-- Name: meters meters_workspace_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.meters
    ADD CONSTRAINT meters_workspace_fkey FOREIGN KEY (workspace) REFERENCES public.workspaces(id);


--
-- Name: principals principals_organization_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.principals
    ADD CONSTRAINT principals_organization_fkey FOREIGN KEY (organization) REFERENCES public.organizations(id);


--
-- Name: resources resources_workspace_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.resources
    ADD CONSTRAINT resources_workspace_fkey FOREIGN KEY (workspace) REFERENCES public.workspaces(id);


--
-- Name: tokens tokens_principal_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_principal_fkey FOREIGN KEY (principal) REFERENCES public.principals(id);


--
-- Name: tokens tokens_workspace_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_workspace_fkey FOREIGN KEY (workspace) REFERENCES public.workspaces(id);


--
-- Name: vouchers vouchers_consent_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.vouchers
    ADD CONSTRAINT vouchers_consent_fkey FOREIGN KEY (consent) REFERENCES public.tokens(id);


--
-- Name: workspaces workspaces_organization_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.workspaces
    ADD CONSTRAINT workspaces_organization_fkey FOREIGN KEY (organization) REFERENCES public.organizations(id);


--
-- PostgreSQL database dump complete
--

