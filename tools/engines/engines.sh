# shellcheck shell=bash disable=SC2154
# For ./dev: tries husk on the newest engines, each a private one.

# shellcheck source=tools/engines/fetch.sh
source "$root/tools/engines/fetch.sh"

all_engines=(gvisor podman docker userns podman-docker unconfined) # The slowest first.

# engines [ENGINE...], or engines ENGINE -- COMMAND...
engines() {
  local with=("$root/tools/engines/with.sh" "$programs")
  install_packages "${test_packages[@]}" iproute2
  configure "$build"
  cmake --build "$build" --parallel "$(cores)" --target husk_tests >&2
  fetch_engines
  if [ "${2:-}" = -- ]; then
    as_root "${with[@]}" "$1" "${@:3}"
    return
  fi
  [ $# -gt 0 ] || set -- "${all_engines[@]}"
  # Each one's output is printed whole when it ends.
  # shellcheck disable=SC2016
  printf '%s\n' "$@" | as_root xargs -P "$(cores)" -I {} bash -c \
    'said=$("$@" 2>&1 </dev/null) && verdict=held || verdict=FAILED
     printf "== %s: %s, in %d s\n%s\n" "$0" $verdict $SECONDS "$said"; [ $verdict = held ]' \
    {} "${with[@]}" {} "$root/tools/engines/check.sh" "$build" {} ||
    fail "husk doesn't hold on every engine: see above"
}
