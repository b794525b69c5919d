#!/usr/bin/env bash
# Times husk scan, Bandit and ruff on one folder, in turn, and then husk scan on ten copies of it.
# Usage: tests/audit/bench.sh FOLDER [ROUNDS], with bandit and ruff on PATH.
set -euo pipefail

folder=$1
husk=$(dirname "$0")/../../build/husk
copies=$(mktemp -d)
trap 'rm -rf "$copies"' EXIT
for copy in {1..10}; do cp -r "$folder" "$copies/$copy"; done

timed() {
  local TIMEFORMAT="$1 %R s"
  shift
  time "$@" >/dev/null
}

for ((round = 0; round < ${2:-3}; round++)); do
  echo "load $(cut -d ' ' -f 1 /proc/loadavg)"
  timed husk "$husk" scan "$folder" --json --fail-on never
  timed bandit bandit -q -r "$folder" -t B608,B610,B611 -f json --exit-zero
  timed ruff ruff check --isolated --no-cache --select S608 --exit-zero --quiet "$folder"
  timed "husk, ten copies" "$husk" scan "$copies" --json --fail-on never
done
