# shellcheck shell=bash disable=SC2034,SC2154
# For ./dev: the packages, the engine, the build and the default image.

build_packages=(g++ cmake ninja-build python3 tzdata catch2 libcli11-dev libfmt-dev nlohmann-json3-dev)
test_packages=(git python3-pip python3-venv docker-registry zsh groff-base linux-libc-dev-amd64-cross linux-libc-dev-arm64-cross)
mypy=mypy==2.5.0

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
  # Commands may run side by side, and apt doesn't wait for another of its own.
  as_root flock /etc/apt apt-get update -qq
  as_root flock /etc/apt env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Boost's versions conflict with each other, so one that is there stays. Debian 12's default is the older of its two.
install_boost() {
  [ ! -f /usr/include/boost/beast.hpp ] || return 0
  if grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then
    install_packages libboost1.81-dev
  else
    install_packages libboost-dev
  fi
}

# configure FOLDER [CMAKE-ARGS...]
configure() {
  install_packages "${build_packages[@]}"
  install_boost
  [ -f "$1/build.ninja" ] || cmake -S "$root" -B "$1" -G Ninja --log-level=WARNING -DHUSK_WERROR="${CI:-false}" "${@:2}"
}

# Whether there is a Docker engine, running or not, here or elsewhere. A client alone is none.
has_docker() {
  if [ -n "${DOCKER_HOST:-}" ] || PATH=$PATH:/usr/sbin command -v dockerd >/dev/null; then return 0; fi
  command -v docker >/dev/null || return 1
  [[ $(docker --version 2>/dev/null) != podman* ]] || return 1
  local context
  context=$(docker context show 2>/dev/null) || true
  [ "${context:-default}" != default ] || [ "$(uname)" != Linux ] || docker info >/dev/null 2>&1
}

install_podman() {
  command -v podman >/dev/null && return
  local packages=(podman)
  # Debian's crun refuses hybrid cgroups. Docker's own packages bring a runc, and conflict with Debian's.
  PATH=$PATH:/usr/sbin command -v runc >/dev/null || packages+=(runc)
  [ "$(id -u)" = 0 ] || packages+=(uidmap slirp4netns fuse-overlayfs dbus-user-session)
  install_packages "${packages[@]}"
}

require_engine() {
  if [ -z "${HUSK_ENGINE:-}" ] && ! has_docker; then
    say "there is no Docker engine, so using Podman (outside ./dev, set HUSK_ENGINE=podman)"
    export HUSK_ENGINE=podman
  fi
  if [ "${HUSK_ENGINE:-}" = podman ]; then
    install_podman
    podman info >/dev/null || fail "Podman doesn't work here: mend what it said above"
  elif ! command -v docker >/dev/null; then
    fail "there is no docker client on PATH: install one, or set HUSK_ENGINE=podman"
  elif ! docker info >/dev/null 2>&1; then
    fail "Docker isn't answering: start it (sudo systemctl start docker), and check that you may use it" \
      "(the docker group, DOCKER_HOST, docker context ls)"
  fi
}

# The gate also runs under gVisor and Podman.
ensure_other_runtimes() {
  command -v runsc >/dev/null || install_packages runsc
  install_podman
  HUSK_ENGINE=podman ensure_image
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
  "$build/husk" image build husk-test-data --from husk-python --pip pandas --pip matplotlib --pip pytest \
    --pip plotly --pip openpyxl
}

# So do those of `husk confirm`.
ensure_web_image() {
  say "making sure of the image husk-test-web, whose packages are downloaded"
  "$build/husk" image build husk-test-web --from husk-python --pip django --pip djangorestframework \
    --pip flask --pip flask-login --pip flask-wtf --pip fastapi --pip sqlalchemy --pip peewee --pip aiosqlite \
    --pip aiohttp --pip 'connexion[flask]' --pip pyyaml
}

# The official SDK, as a client of `husk mcp`: each major version in a virtual environment of its own.
ensure_mcp_clients() {
  local version folder
  for version in 1.30.0 2.4.1; do
    folder=$build/mcp-${version%%.*}
    [ "$(cat "$folder/pins" 2>/dev/null)" != "$version" ] || continue
    say "installing mcp $version into $folder"
    python3 -m venv --clear "$folder"
    "$folder/bin/pip" install --quiet "mcp==$version"
    echo "$version" >"$folder/pins"
  done
}

build_with_image() {
  require_engine
  configure "$build"
  cmake --build "$build" --parallel "$(cores)" --target "$@" | { grep -v '^ninja: no work\|Re-checking globbed' || true; }
  ensure_image
}
