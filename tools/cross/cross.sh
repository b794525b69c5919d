# shellcheck shell=bash disable=SC2154
# For ./dev: builds the libraries and the command for platforms that can't be run here, with Zig's clang and libc++.

zig=ziglang==0.17.1
# Zig's name for each, and CMake's for its system.
cross_targets=(aarch64-macos:Darwin aarch64-linux-gnu:Linux)

# cross [TARGET...]
cross() {
  local folder=$build/cross entry target tool
  for target in "$@"; do
    [[ " ${cross_targets[*]}" == *" $target:"* ]] || fail "the targets are ${cross_targets[*]%:*}"
  done
  install_packages "${build_packages[@]}" python3-venv
  if [ "$(cat "$folder/zig/pins" 2>/dev/null)" != "$zig" ]; then
    say "installing $zig into $folder/zig"
    python3 -m venv --clear "$folder/zig"
    "$folder/zig/bin/pip" install --quiet "$zig"
    for tool in c++ ar ranlib; do
      printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$folder"/zig/lib/*/site-packages/ziglang/zig "$tool" >"$folder/zig/$tool"
      chmod +x "$folder/zig/$tool"
    done
    echo "$zig" >"$folder/zig/pins"
  fi
  export ZIG_GLOBAL_CACHE_DIR=$folder/zig/cache ZIG_LOCAL_CACHE_DIR=$folder/zig/cache
  for entry in "${cross_targets[@]}"; do
    target=${entry%:*}
    [[ $# = 0 || " $* " == *" $target "* ]] || continue
    say "compiling for $target"
    configure "$folder/$target" -DCMAKE_BUILD_TYPE=None -DHUSK_BUILD_TESTS=OFF -DHUSK_INSTALL=OFF -DHUSK_WERROR=OFF \
      -DCMAKE_SYSTEM_NAME="${entry#*:}" -DCMAKE_SYSTEM_PROCESSOR="${target%%-*}" \
      -DCMAKE_CXX_COMPILER="$folder/zig/c++" -DCMAKE_AR="$folder/zig/ar" -DCMAKE_RANLIB="$folder/zig/ranlib" \
      -DCMAKE_CXX_FLAGS="-target $target -g0 -fno-sanitize=undefined" \
      -DCMAKE_PROJECT_INCLUDE="$root/tools/cross/headers.cmake"
    cmake --build "$folder/$target" --parallel "$(cores)" >"$folder/$target.log" ||
      { grep -v '^\[' "$folder/$target.log" >&2; fail "husk doesn't compile for $target"; }
  done
}
