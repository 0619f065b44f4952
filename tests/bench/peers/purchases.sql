-- DuckDB, run in the feed's directory: the job of rules/purchases.json.
-- Instead of testing every pattern against every payee, a hash join looks up each substring that
-- has the length of some pattern.
CREATE TABLE patterns AS
SELECT row_number() OVER () AS position, lower("from") AS pattern, "to" AS account, match
FROM read_csv('accounts.csv', header = true);

CREATE TABLE rates AS
FROM read_csv('rates.csv', header = true, auto_detect = false,
              columns = {currency: 'VARCHAR', start: 'DATE', rate: 'DECIMAL(9, 6)'});

CREATE TABLE loaded AS
SELECT * REPLACE (try_cast(regexp_replace(weight, ' ?kg$', '') AS INTEGER) AS weight)
FROM read_csv('input.csv', header = true, auto_detect = false, columns = {
  id: 'VARCHAR', date: 'DATE', payee: 'VARCHAR', currency: 'VARCHAR', weight: 'VARCHAR',
  qty: 'INTEGER', price: 'DECIMAL(12, 2)', net: 'DECIMAL(12, 2)', tax: 'DECIMAL(12, 2)',
  gross: 'DECIMAL(12, 2)'});

CREATE TABLE matches AS
WITH starts AS (
  SELECT loaded.rowid AS line, lower(payee) AS text, width,
         unnest(range(1, length(payee) - width + 2)) AS start
  FROM loaded, (SELECT DISTINCT length(pattern) AS width FROM patterns)
)
SELECT line, min(position) AS position
FROM starts JOIN patterns ON substr(text, start, width) = pattern
WHERE start = 1 OR match = 'contains' GROUP BY line;

CREATE TABLE checked AS
SELECT loaded.rowid + 2 AS line, id, date, payee, account, loaded.currency, weight, qty, price, net,
       tax, gross, rate, round(gross * rate, 2) AS gbp, strftime(date, '%Y-%m') AS period,
       concat_ws(';',
         CASE WHEN account IS NULL THEN 'UNMAPPED' END,
         CASE WHEN rate IS NULL THEN 'LOOKUP_MISSING' END,
         CASE WHEN qty * price <> net THEN 'extends' END,
         CASE WHEN net + tax <> gross THEN 'adds up' END,
         CASE WHEN qty > 1 AND NOT (weight > 0 AND weight < 1000) THEN 'weighs' END) AS faults
FROM loaded
LEFT JOIN matches ON matches.line = loaded.rowid
LEFT JOIN patterns USING (position)
ASOF LEFT JOIN rates ON rates.currency = loaded.currency AND rates.start <= loaded.date;

COPY (SELECT * EXCLUDE (line, faults) FROM checked WHERE faults = '' ORDER BY line)
  TO 'peer-clean.csv';
COPY (FROM checked WHERE faults <> '' ORDER BY line) TO 'peer-quarantined.csv';
