# shellcheck shell=bash disable=SC2034,SC2154
# For ./dev: the packages, the engine, the build and the default image.

build_packages=(g++ cmake ninja-build python3 tzdata catch2 libcli11-dev libfmt-dev nlohmann-json3-dev)
test_packages=(python3-pip python3-venv docker-registry linux-libc-dev-amd64-cross linux-libc-dev-arm64-cross)

say() { echo "dev: $*" >&2; }

fail() {
  say "$@"
  exit 1
}

cores() { getconf _NPROCESSORS_ONLN; }

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "can't install without apt; going on as if this system had its equivalents of: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# configure FOLDER [CMAKE-ARGS...]
configure() {
  install_packages "${build_packages[@]}"
  [ -f "$1/build.ninja" ] || cmake -S "$root" -B "$1" -G Ninja --log-level=WARNING -DHUSK_WERROR="${CI:-false}" "${@:2}"
}

require_engine() {
  local engine=${HUSK_ENGINE:-docker}
  "$engine" info >/dev/null 2>&1 || fail "$engine isn't answering: start it (sudo systemctl start docker), and check that you may use it"
}

ensure_image() {
  "${HUSK_ENGINE:-docker}" image inspect husk-python >/dev/null 2>&1 && return
  say "making the image husk-python"
  if [ "$(uname)" != Linux ]; then
    "$build/husk" image build
  elif [ -x /usr/bin/python3 ]; then
    "$build/husk" image build --from-host --python /usr/bin/python3
  else
    "$build/husk" image build --from-host
  fi
}

# The tests of real work need real packages. The build does nothing if the image is up to date.
ensure_data_image() {
  say "making sure of the image husk-test-data, whose packages are downloaded"
  "$build/husk" image build husk-test-data --from husk-python --pip pandas --pip matplotlib --pip pytest
}

build_with_image() {
  require_engine
  configure "$build"
  cmake --build "$build" --parallel "$(cores)" --target "$@" | { grep -v '^ninja: no work\|Re-checking globbed' || true; }
  ensure_image
}
