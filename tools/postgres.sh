# shellcheck shell=bash disable=SC2154
# For ./dev postgres: a server from conda-forge, since Debian's package starts one for the whole machine.

check_postgres() {
  command -v micromamba >/dev/null || fail "PostgreSQL comes from conda-forge: put micromamba on PATH"
  install_packages git python3-venv
  build_with_image husk_cli
  local drivers=$build/postgres-drivers
  # The server won't run as root, and another user may be unable to read the checkout.
  server=$(mktemp -d)
  trap 'rm -rf "$server"' EXIT
  chmod 755 "$server"
  say "installing PostgreSQL into $server, and its drivers into $drivers"
  HOME=$build/postgres-home micromamba create --quiet --yes --prefix "$server/conda" --channel conda-forge postgresql &
  local download=$!
  [ -d "$drivers" ] || python3 -m venv "$drivers"
  "$drivers/bin/pip" install --quiet --no-compile psycopg2-binary 'psycopg[binary]' asyncpg sqlalchemy django
  wait "$download"
  "$drivers/bin/python" -B "$root/tests/audit/postgres/check.py" "$server/conda/bin" "$build/husk"
}
