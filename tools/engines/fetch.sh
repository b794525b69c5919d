# shellcheck shell=bash disable=SC2154
# For ./dev: the newest engines that can be had, unpacked into a folder. Nothing is installed on the machine.

programs=$build/engines
# Debian's testing release has the newest Docker. Its runsc panics at random ("running on goroutine"), so that
# comes from the stable release. Its runc needs a newer C library than Debian 12 has.
from_testing=(docker.io containerd tini-static rootlesskit)
from_stable=(runsc)
from_conda=(podman docker-cli runc)

# unpack_debs RELEASE PACKAGE...: from the mirror that apt uses, with apt's checks and with lists of its own.
unpack_debs() {
  local apt=$programs/apt codename mirror deb
  codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
    awk -v name="$codename" '$1 == name && !seen++ { print $2 }')
  [ -n "$mirror" ] || fail "apt has no source for $codename"
  mkdir -p "$apt"/{lists/partial,cache/archives/partial,none,debs}
  : >"$apt/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$apt/sources.list"
  # The machine's settings are kept. Its hooks aren't, since they act on the machine's cache.
  cat >"$apt/conf" <<END
#clear APT::Update;
Dir::Etc::SourceList "$apt/sources.list"; Dir::Etc::SourceParts "$apt/none"; Dir::Cache "$apt/cache";
Dir::State::Lists "$apt/lists"; Dir::State::status "$apt/status"; Acquire::Languages "none";
END
  apt-get -c "$apt/conf" -qq update --error-on=any || fail "apt can't read the release $1"
  (cd "$apt/debs" && apt-get -c "$apt/conf" -qq download "${@:2}")
  for deb in "$apt"/debs/*.deb; do dpkg --extract "$deb" "$programs/debian"; done
  rm -rf "$apt"
}

# To move on to newer versions, delete the folder.
fetch_engines() {
  local pins="${from_testing[*]}; ${from_stable[*]}; ${from_conda[*]}" name
  [ "$(cat "$programs/pins" 2>/dev/null)" != "$pins" ] || return 0
  grep -qx ID=debian /etc/os-release || fail "the engines come from Debian's packages, which takes Debian 12 or later"
  command -v micromamba >/dev/null || fail "Podman comes from conda-forge: put micromamba on PATH"
  say "unpacking the newest Docker, gVisor and Podman into $programs; they are downloaded"
  rm -rf "$programs"
  mkdir -p "$programs/bin"
  unpack_debs forky "${from_testing[@]}"
  unpack_debs trixie "${from_stable[@]}"
  # A home of its own, since micromamba lists each environment there.
  HOME=$programs/mamba MAMBA_ROOT_PREFIX=$programs/mamba CONDA_PKGS_DIRS=$programs/mamba/pkgs \
    micromamba create --quiet --yes --prefix "$programs/conda" --channel conda-forge "${from_conda[@]}"
  rm -rf "$programs/mamba"
  for name in dockerd docker-proxy docker-init containerd containerd-shim-runc-v2 rootlesskit runsc; do
    ln -sr "$(find "$programs/debian" -name "$name" -executable ! -type d -print -quit)" "$programs/bin/$name"
  done
  ln -sr "$programs"/conda/bin/{docker,runc} "$programs/bin/"
  "$programs/bin/dockerd" --version >/dev/null || fail "the newest dockerd doesn't run on this machine"
  echo "$pins" >"$programs/pins"
}
