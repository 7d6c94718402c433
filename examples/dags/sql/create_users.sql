CREATE TABLE IF NOT EXISTS users (
    id text PRIMARY KEY,
    first_name text,
    last_name text,
    email text,
    city text,
    country text
);

CREATE UNLOGGED TABLE IF NOT EXISTS incoming_users (LIKE users);
