INSERT INTO users
SELECT DISTINCT ON (id) * FROM incoming_users
ON CONFLICT (id) DO UPDATE SET
    first_name = excluded.first_name,
    last_name = excluded.last_name,
    email = excluded.email,
    city = excluded.city,
    country = excluded.country;
