CREATE TABLE IF NOT EXISTS {{ params.table }} (
    day date,
    base text,
    currency text,
    rate numeric NOT NULL,
    PRIMARY KEY (day, base, currency)
);

-- On a holiday the API repeats the last working day, so a day can come twice.
INSERT INTO {{ params.table }}
SELECT DISTINCT ON (day, base, currency)
    (document ->> 'date')::date AS day, document ->> 'base' AS base, currency, rate::numeric
FROM jsonb_array_elements(%(documents)s::jsonb) AS document,
    jsonb_each_text(document -> 'rates') AS rates (currency, rate)
WHERE currency IN ('{{ params.currencies | join("', '") }}')
ON CONFLICT (day, base, currency) DO UPDATE SET rate = excluded.rate;
