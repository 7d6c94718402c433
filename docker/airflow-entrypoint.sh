#!/bin/bash
# As in the official image: any user id in group 0 works, and the word `airflow` is optional.
set -euo pipefail
umask 0002

if ! whoami &> /dev/null; then
    echo "default:x:$EUID:0:default user:$HOME:/sbin/nologin" >> /etc/passwd
fi

case ${1:-} in
    airflow | bash | python) exec "$@" ;;
    *) exec airflow "$@" ;;
esac
