#!/usr/bin/env bash
# Times husk scan, Bandit and ruff on one folder, in turn, and then husk scan on ten copies of it.
# Usage: tests/audit/bench.sh FOLDER [ROUNDS], with bandit and ruff on PATH.
set -euo pipefail

folder=$1
husk=$(dirname "$0")/../../build/husk
copies=$(mktemp -d)
trap 'rm -rf "$copies"' EXIT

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
done
for copy in {1..10}; do
  mkdir "$copies/$copy"
  (cd "$folder" && find . -name '*.py' -print0 | tar -c --null -T -) | tar -x -C "$copies/$copy"
done
echo "load $(cut -d ' ' -f 1 /proc/loadavg)"
timed "husk, ten copies" "$husk" scan "$copies" --json --fail-on never
