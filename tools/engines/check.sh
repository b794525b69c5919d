#!/usr/bin/env bash
# check.sh BUILD ENGINE: tries husk on the private engine that with.sh has started.
set -euo pipefail

build=$1
engine=$2
client=${HUSK_ENGINE:-docker}

case $engine in
  podman*) podman --version ;;
  gvisor) runsc --version | sed -n 1p ;;
  *) dockerd --version ;;
esac
# gVisor doesn't keep what a build writes.
HUSK_RUNTIME='' "$build/husk" image build --from-host --python /usr/bin/python3
proof=$("$build/husk" prove --timeout 20) || { echo "$proof"; exit 1; }
grep -o '^.* claims held' <<<"$proof"
# The others differ from one of these only in how a container is asked for.
case $engine in
  docker | userns | podman) "$build/tests/husk_tests" '[gate],[python],[portable]' ;;
  gvisor) "$build/tests/husk_tests" '[gate],[python]~[observe],[portable]' ;; # It can't watch system calls.
esac
left=$("$client" ps --all --quiet)
[ -z "$left" ] || { echo "containers are left: $left"; exit 1; }
