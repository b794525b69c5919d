#!/usr/bin/env bash
# with.sh PROGRAMS ENGINE COMMAND...: runs a command beside a private engine that has no image yet. Needs root.
#
# Both are in new process, network and mount namespaces, where /run and /var/lib are empty and changes to /etc
# don't last. So the machine's own engines are out of sight, and when the command ends the kernel ends all else.
set -euo pipefail

programs=$1
engine=$2
export PATH=$programs/bin:$PATH:/usr/sbin

die() {
  echo "$engine: $*" >&2
  exit 1
}

await() {
  for _ in {1..600}; do
    "$@" &>/dev/null && return 0 # In a trap, a bare return has the status that led there.
    sleep 0.1
  done
  tail "$state/log" >&2 || true
  die "\`$*\` still fails after a minute"
}

remove_cgroup() { [ ! -d "$1" ] || find "$1" -depth -type d -exec rmdir {} +; }

clean_up() {
  local folder
  trap '' HUP INT TERM
  [ -z "$(jobs -pr)" ] || kill -KILL "$holder"
  wait 2>/dev/null
  # After a kill, the processes inside take a moment to go.
  for folder in /sys/fs/cgroup/"${state##*/}" /sys/fs/cgroup/*/"${state##*/}"; do
    await remove_cgroup "$folder"
  done
  await rm -rf --one-file-system "$state"
}

enter_namespaces() {
  [[ $programs != /var/lib/* && $programs != /run/* ]] || die "move the checkout out of /var/lib and /run"
  state=$(mktemp --directory /var/tmp/husk-engine-XXXXXX)
  chmod 755 "$state" # A remapped root has to reach its data.
  # Each of these ends with the one before it, even a killed one.
  HUSK_ENGINE_STATE=$state setpriv --pdeathsig KILL unshare --pid --fork --kill-child --mount-proc --net \
    docker-init -- "$0" "$@" <&0 &
  holder=$!
  trap clean_up EXIT
  wait "$holder"
}

hide_the_machines_engines() {
  umask 022
  mkdir "$state"/{lib,etc,work,bin}
  mount -t tmpfs -o mode=755 tmpfs /run
  mount --bind "$state/lib" /var/lib
  mount -t overlay -o "lowerdir=/etc,upperdir=$state/etc,workdir=$state/work" overlay /etc
  ip link set lo up
  unset DOCKER_CONTEXT DOCKER_TLS_VERIFY CONTAINER_HOST HUSK_ENGINE HUSK_RUNTIME HUSK_IMAGE
  export DOCKER_HOST=unix:///run/docker.sock PATH=$state/bin:$PATH
}

# start_docker SETTINGS
start_docker() {
  cat >"$state/containerd.toml" <<END
version = 2
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
END
  cat >"$state/daemon.json" <<END
{"containerd": "/run/containerd/containerd.sock", "cgroup-parent": "/${state##*/}",
 "bridge": "none", "iptables": false, "ip6tables": false, "ip-forward": false, "ip-masq": false, $1}
END
  containerd --config "$state/containerd.toml" &>>"$state/log" &
  await test -S /run/containerd/containerd.sock
  dockerd --config-file "$state/daemon.json" &>>"$state/log" &
  await docker version
}

set_up_podman() {
  local conda=$programs/conda
  mkdir -p /etc/containers
  cp "$conda/etc/containers/policy.json" /etc/containers/
  # The default lock, in /dev/shm, would be shared with the machine's Podman.
  cat >"$state/containers.conf" <<END
[containers]
seccomp_profile = "$conda/share/containers/seccomp.json"
[network]
firewall_driver = "none"
[engine]
lock_type = "file"
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "runc"
conmon_path = ["$conda/bin/conmon"]
helper_binaries_dir = ["$conda/lib/podman", "$conda/libexec/podman", "$conda/bin"]
[engine.runtimes]
runc = ["$conda/bin/runc"]
END
  printf '[storage]\ndriver = "overlay"\ngraphroot = "%s"\nrunroot = "%s"\n' \
    /var/lib/containers/storage /run/containers/storage >"$state/storage.conf"
  export CONTAINERS_CONF=$state/containers.conf CONTAINERS_STORAGE_CONF=$state/storage.conf
  export PODMAN_IGNORE_CGROUPSV1_WARNING=1
  # It has no setting for the cgroups' parent.
  cat >"$state/bin/podman" <<END
#!/bin/bash
case \$1 in run | create) set -- "\$1" --cgroup-parent=/${state##*/} "\${@:2}" ;; esac
exec "$conda/bin/podman" "\$@"
END
  chmod +x "$state/bin/podman"
}

if [ -z "${HUSK_ENGINE_STATE:-}" ]; then
  enter_namespaces "$@"
  exit
fi
[ "$PPID" = 1 ] || die "unset HUSK_ENGINE_STATE"
state=$HUSK_ENGINE_STATE
hide_the_machines_engines
case $engine in
  docker) start_docker '"features": {"containerd-snapshotter": true}' ;;
  userns)
    echo nobody:1000000:65536 | tee /etc/subuid >/etc/subgid
    start_docker '"userns-remap": "nobody:nogroup"'
    ;;
  gvisor)
    start_docker '"runtimes": {"runsc": {"path": "runsc", "runtimeArgs": ["--network=none"]}}'
    export HUSK_RUNTIME=runsc
    ;;
  unconfined) start_docker '"seccomp-profile": "unconfined"' ;; # As Docker Desktop was before 4.42.
  podman)
    set_up_podman
    export HUSK_ENGINE=podman
    ;;
  podman-docker)
    set_up_podman
    printf '#!/bin/sh\necho "Emulate Docker CLI using podman." >&2\nexec podman "$@"\n' >"$state/bin/docker"
    chmod +x "$state/bin/docker"
    ;;
  *) die "choose docker, userns, gvisor, podman, unconfined or podman-docker" ;;
esac
"${@:3}"
