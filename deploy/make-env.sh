#!/bin/sh
# Write random passwords to the .env file that compose reads. An existing file is kept: the store needs its secret.
set -eu
file=${1:-$(dirname "$0")/.env}
if [ -e "$file" ]; then
    echo "$file exists, and is kept" >&2
    exit 0
fi
umask 077
for name in STORE_SECRET POSTGRES_PASSWORD GRAFANA_PASSWORD; do
    echo "$name=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')"
done >"$file"
echo "wrote $file; back it up, since the store cannot be read without STORE_SECRET" >&2
