# shellcheck shell=bash disable=SC2154
# For ./dev: a Debian guest with cgroup v2, under QEMU, in which checks.py tries husk.

# shellcheck source=tools/engines/fetch.sh
source "$root/tools/engines/fetch.sh"

guest=$build/cgroup2
guest_sources=$root/tools/cgroup2
# libfmt-dev brings whichever libfmt this release's husk links to.
guest_packages=(
  linux-image-cloud-amd64 initramfs-tools systemd-sysv udev mount apparmor python3 libfmt-dev
  docker.io podman crun uidmap slirp4netns iproute2 dbus-user-session libpam-systemd
)
guest_kernel_options=(
  root=/dev/vda rw console=ttyS0 panic=-1 systemd.wants=checks.service
  # None of these bears on husk, and each is slow to emulate.
  mitigations=off init_on_alloc=0 cryptomgr.notests quiet
  systemd.mask=podman{,-auto-update,-restart}.service systemd.mask={podman-auto-update,e2scrub_all,fstrim}.timer
)
guest_deadline=90m

# The guest is this machine's own release, so the husk built here runs in it.
debian_sources() {
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' \
    'Identifier: Packages' 'Origin: Debian' 'Component: main' | sort -u
}

make_guest() {
  local sources recipe release
  [ -n "$(debian_sources)" ] || as_root apt-get update -qq
  sources=$(debian_sources)
  recipe=$(echo "$sources" "${guest_packages[@]}" | cat - "$guest_sources/checks.service" | sha256sum)
  [ "$(cat "$guest/recipe" 2>/dev/null)" != "$recipe" ] || return 0

  say "making a Debian guest in $guest, whose packages are downloaded"
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  as_root rm -rf --one-file-system "$guest"
  mkdir -p "$guest"
  # shellcheck disable=SC2016
  as_root env UNIT="$guest_sources/checks.service" mmdebstrap --variant=apt --include="${guest_packages[*]}" \
    --customize-hook='cp "$UNIT" "$1/etc/systemd/system/"' \
    "$release" "$guest/tree" - <<<"$sources" >"$guest/make.log" 2>&1 ||
    fail "the guest couldn't be made: see $guest/make.log"
  cp "$guest/tree/vmlinuz" "$guest/tree/initrd.img" "$guest"
  truncate --size 4G "$guest/root.img"
  as_root mke2fs -q -t ext4 -E lazy_itable_init=0 -d "$guest/tree" "$guest/root.img"
  as_root rm -rf --one-file-system "$guest/tree"
  echo "$recipe" >"$guest/recipe"
}

# What changes from run to run goes in on a disk that is a tar file.
pack_payload() {
  echo "$@" >"$guest/chosen"
  "${HUSK_ENGINE:-docker}" save husk-python >"$guest/image.tar"
  tar --create --file "$guest/payload.tar" --owner=0 --group=0 --mode=a+rX --dereference --exclude=runsc \
    -C "$programs" bin -C "$programs/conda/lib" libseccomp.so.2 -C "$guest" chosen \
    -C "$programs/debian/usr/share/docker.io/contrib" dockerd-rootless.sh \
    -C "$build" husk -C "$guest" image.tar -C "$guest_sources" checks.py hosts.py
  rm "$guest/image.tar"
}

# The first serial port is the console, and the second carries the report. No write reaches the disks' files.
# With -icount the guest's clock goes by instructions, 2 ns each, so a busy host makes it miss no deadline.
boot_guest() {
  truncate --size 1G "$guest/swap.img"
  (
    cd "$guest" || exit
    timeout --foreground "$guest_deadline" qemu-system-x86_64 -nodefaults -display none -no-reboot \
      -accel tcg -icount shift=1 -smp 1 -m 2G -nic none -device virtio-rng-pci -snapshot \
      -drive file=root.img,format=raw,if=virtio \
      -drive file=payload.tar,format=raw,if=virtio \
      -drive file=swap.img,format=raw,if=virtio \
      -kernel vmlinuz -initrd initrd.img \
      -append "${guest_kernel_options[*]}" \
      -serial file:console.log -serial stdio </dev/null
  )
}

# check_cgroup2 [ENGINE...]
check_cgroup2() {
  if ! grep -qx ID=debian /etc/os-release || [ "$(uname -m)" != x86_64 ]; then
    fail "the guest is made from this machine's packages, which takes Debian on x86-64"
  fi
  install_packages qemu-system-x86 mmdebstrap e2fsprogs
  fetch_engines
  make_guest
  pack_payload "$@"
  say "booting the guest; its console goes to $guest/console.log"
  boot_guest | sed --unbuffered 's/\r$//' | tee "$guest/report.txt" ||
    fail "QEMU failed, or the guest didn't finish in $guest_deadline: see $guest/console.log"
  grep -qx 'all as expected' "$guest/report.txt" ||
    fail "not all was as expected on cgroup v2: see $guest/report.txt and $guest/console.log"
}
