#!/bin/bash
# Stands in for `docker`, in the folder of a link to it. The image's name is that of a plan: see stand_in.hpp.
cd "${0%/*}" || exit
[[ $* =~ husk-[0-9a-f]{16} ]] || exit 1
name=${BASH_REMATCH[0]}

if [ "$1" = run ]; then
  [[ $* =~ " -- "(plan-[0-9]+) ]]
  echo "${BASH_REMATCH[1]}" >"names/$name"
  : >"containers/$name"
  # The system's Python comes first: a version manager's shim takes long to start.
  PATH=/usr/bin:$PATH exec python3 -I -S run.py "${BASH_REMATCH[1]}" "containers/$name"
fi

engine=works
[ ! -s "names/$name" ] || engine=$(<"$(<"names/$name")/engine")

case $engine:$1 in
  dead:*) echo "Cannot connect to the Docker daemon. Is the docker daemon running?" >&2 && exit 1 ;;
  frozen:*) exec sleep 60 ;;
  refuses:rm) echo "Error response from daemon: device or resource busy" >&2 && exit 1 ;;
  crashes:*) kill -KILL $$ ;;
  removes-and-hangs:rm) rm -f "containers/$name" && exec sleep 60 ;;
  warns:*) echo "WARNING: Error loading config file" >&2 ;;
  saw-oom:events) echo oom ;;
esac

case $1 in
  rm) rm -f "containers/$name" ;;
  ps) echo NAMES && if [ -e "containers/$name" ]; then echo "$name"; fi ;;
  events) echo destroy ;;
esac
