#!/bin/bash
# Honours the official image's POSTGRES_USER, POSTGRES_PASSWORD, POSTGRES_DB and
# POSTGRES_INITDB_ARGS, and runs the *.sql files in /docker-entrypoint-initdb.d.
set -euo pipefail
shopt -s nullglob

if [[ $1 == -* ]]; then set -- postgres "$@"; fi
if [[ $1 != postgres ]]; then exec "$@"; fi

if [[ $EUID == 0 ]]; then
    install -d -m 700 -o postgres -g postgres "$PGDATA"
    exec setpriv --reuid postgres --regid postgres --init-groups "$0" "$@"
fi

if [[ ! -s $PGDATA/PG_VERSION ]]; then
    export PGUSER=${POSTGRES_USER:-postgres}
    database=${POSTGRES_DB:-$PGUSER}
    : "${POSTGRES_PASSWORD:?must be set}"
    # shellcheck disable=SC2086  # several options in one variable
    initdb --username "$PGUSER" --pwfile <(echo "$POSTGRES_PASSWORD") --auth-local trust \
        --no-sync --no-instructions ${POSTGRES_INITDB_ARGS:-}
    echo "host all all all scram-sha-256" > "$PGDATA/pg_hba.conf"
    echo "local all all trust" >> "$PGDATA/pg_hba.conf"

    # No TCP until the database is complete, so that an open port means ready.
    pg_ctl start --wait --options "-c listen_addresses= -c fsync=off"
    if [[ $database != postgres ]]; then createdb "$database"; fi
    for script in /docker-entrypoint-initdb.d/*.sql; do
        psql --set ON_ERROR_STOP=1 --dbname "$database" --file "$script"
    done
    pg_ctl stop --wait --mode fast
    echo "listen_addresses = '*'" >> "$PGDATA/postgresql.conf"
fi

exec "$@"
