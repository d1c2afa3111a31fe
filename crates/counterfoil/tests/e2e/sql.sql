-- Run through the gateway and directly. Each runs on both engines, unless it names one.
SELECT * FROM people ORDER BY id

-- sqlite
select P.NAME, "Pay" + 1 from PEOPLE p order by 2 desc nulls last, 1

SELECT t.name, count(p.id) AS n, sum(pay) FROM teams t LEFT JOIN people p ON p.team = t.id GROUP BY t.id ORDER BY n, 1

SELECT t.name, p.name FROM teams t FULL JOIN people p ON p.team = t.id AND p.pay > 20 ORDER BY
  t.id, p.id

SELECT * FROM teams RIGHT JOIN people USING (id) ORDER BY id

SELECT * FROM people FULL JOIN (SELECT id + 2 AS id, name AS other FROM teams) t USING (id)
  ORDER BY id

SELECT * FROM (SELECT team, name FROM people) a NATURAL JOIN (SELECT id AS team, parent FROM
  teams) b ORDER BY 2

SELECT a.id, b.id FROM people a, (teams b JOIN teams c ON c.id = b.parent) WHERE a.team = b.id
  ORDER BY 1

SELECT name FROM people p WHERE pay > (SELECT avg(pay) FROM people WHERE team = p.team) OR NOT
  EXISTS (SELECT * FROM teams WHERE id = p.team) ORDER BY 1

SELECT id FROM teams WHERE id NOT IN (SELECT team FROM people WHERE team IS NOT NULL) AND id
  BETWEEN 1 AND 2 + 2 ORDER BY id

WITH RECURSIVE up (id, depth) AS (SELECT 3, 0 UNION ALL SELECT parent, depth + 1 FROM teams JOIN
  up USING (id) WHERE parent IS NOT NULL) SELECT * FROM up ORDER BY depth

WITH people AS (SELECT id FROM teams), b AS (SELECT max(id) m FROM people) SELECT m FROM b

SELECT id FROM people UNION SELECT 9 EXCEPT SELECT 1 INTERSECT SELECT id FROM teams ORDER BY id
  DESC LIMIT 2 OFFSET 1

SELECT id, rank() OVER w, sum(pay) OVER (w ROWS BETWEEN 1 PRECEDING AND CURRENT ROW), lag(name)
  OVER (PARTITION BY team ORDER BY id) FROM people WINDOW w AS (ORDER BY id) ORDER BY id

SELECT pay, count(*) FILTER (WHERE team = 2), count(DISTINCT team), string_agg(name, '+' ORDER
  BY id) FROM people GROUP BY pay HAVING count(*) > 0 AND pay > 1 ORDER BY pay

SELECT CASE WHEN pay > 25 THEN 'high' ELSE 'low' END AS band, count(*) FROM people GROUP BY band
  ORDER BY band

SELECT upper(name) || '-''--', length(name), substr(name, 2), trim(name), replace(name, 'n',
  '\'), coalesce(pay, -1), - -id, round(id / 3.0, 2),  CAST(id AS text) FROM
  people ORDER BY id

SELECT name FROM people WHERE name LIKE 'B%\b' ESCAPE '!' OR name IN ('Cy''s', '/*') OR pay IS
  NOT DISTINCT FROM 30 ORDER BY 1

SELECT DISTINCT pay FROM people WHERE NOT pay IS NULL AND 1 = 1 ORDER BY pay

SELECT column2 FROM (VALUES (1, 'a'), (2, 'b')) v WHERE column1 > 1

-- sqlite
SELECT 1 + 2 || 3 * 4, 7 / 2, date('2031-01-31', '+1 day'), strftime('%Y', '2031-01-31'),  iif(1, 'a', 'b')

-- sqlite
SELECT p.id, e.value, pay * 2 AS twice FROM people p, json_each(p.tags) e WHERE twice > 1 AND
  name GLOB '*' ORDER BY 1, 2 LIMIT 1, 5

-- sqlite
SELECT name, tags ->> 0 FROM people ORDER BY name COLLATE NOCASE DESC

-- postgres
SELECT DISTINCT ON (pay) pay, name FROM people ORDER BY pay, name COLLATE "C" FETCH FIRST 2 ROWS
  ONLY

-- postgres
SELECT team, pay, count(*), grouping(team) FROM people GROUP BY ROLLUP (team, pay) ORDER BY 1,
  2, 4

-- postgres
SELECT p.id, tag, n FROM people p CROSS JOIN LATERAL jsonb_array_elements_text(p.tags::jsonb)
  WITH ORDINALITY AS t (tag, n) ORDER BY 1, 3

-- postgres
SELECT g, x.best FROM generate_series(1, 3) g LEFT JOIN LATERAL (SELECT max(pay) best FROM
  people WHERE team = g) x ON true ORDER BY g

-- postgres
SELECT extract(year FROM date '2031-01-31' + interval '11' month), to_char(date_trunc('month',
  timestamp '2031-02-03'), 'YYYY-MM'), make_interval(days => 2)::text, 2 ^ 3, 1::numeric(4, 1),
  position('b' IN 'ab'), substring('abc' FROM 2 FOR 1), E'a\nb', $$it's$$

-- postgres
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY pay), (array_agg(id ORDER BY id DESC))[1],
  bool_or(name ILIKE 'A%' AND name ~ '^A'), json_agg(json_build_object('a', id) ORDER BY id) ->
  0 FROM people

-- postgres
SELECT id FROM people WHERE id = ANY (ARRAY[1, 3]) AND id <= ALL (SELECT max(id) FROM teams) AND
  (id, team) IN ((1, 2), (3, 3)) ORDER BY id
