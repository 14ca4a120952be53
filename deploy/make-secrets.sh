#!/bin/sh
# Writes the random passwords and the key that compose.yaml reads. Those that exist stay, since stored data needs them.
set -eu
cd "$(dirname "$0")"
if [ -e .env ]; then
  echo "$PWD/.env exists, and is kept." >&2
  exit
fi

postgres=$(openssl rand -hex 24)
redis=$(openssl rand -hex 24)
clickhouse=$(openssl rand -hex 24)
key=$(openssl rand -base64 32)
umask 077
cat >.env <<END
POSTGRES_PASSWORD=$postgres
REDIS_PASSWORD=$redis
CLICKHOUSE_PASSWORD=$clickhouse
TIDEGATE_SECRET_KEYS=$key
END
echo "Wrote $PWD/.env. Back it up: its key opens the stored secrets." >&2
