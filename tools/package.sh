# shellcheck shell=bash disable=SC2154
# For ./dev: makes the packages, and tries each way of getting husk as a user would, outside the checkout.

packages=$build/packages

# quietly COMMAND...
# Shows the output only if the command fails.
quietly() {
  "$@" >"$scratch/log" 2>&1 && return
  cat "$scratch/log" >&2
  fail "failed: $*"
}

# compile SOURCE FOLDER [CMAKE-ARGS...]
# Unoptimised, since only the packaging is in question.
compile() {
  quietly cmake -S "$1" -B "$2" -G Ninja -DCMAKE_BUILD_TYPE=None "${@:3}"
  quietly cmake --build "$2" --parallel "$(cores)"
}

# prints EXPECTED COMMAND...
prints() {
  local printed
  printed=$("${@:2}")
  [ "$printed" = "$1" ] || fail "${*:2} printed '$printed', not '$1'"
}

detonates() { prints "$version exited 42" "$@" "${HUSK_ENGINE:-docker}"; }

# consume NAME WAY [CMAKE-ARGS...]
consume() {
  compile consumer "$1" -DWAY="$2" -DCMAKE_DISABLE_FIND_PACKAGE_Catch2=ON -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON "${@:3}"
  detonates "$1/consumer"
}

# link_against PREFIX [CMAKE-ARGS...]
link_against() {
  local flags libraries
  consume "found-in-${1##*/}" find_package -DVERSION="${version%.*}" -DCMAKE_PREFIX_PATH="$1" \
    -DCMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON "${@:2}"
  libraries=$(sed -n 's|^husk_DIR:PATH=\(.*\)/cmake/husk$|\1|p' "found-in-${1##*/}/CMakeCache.txt")
  [[ $libraries == "$1"/* ]] || fail "find_package took husk from $libraries, not from $1"
  read -ra flags <<<"$(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs husk)"
  quietly g++ -std=c++20 consumer/main.cpp "${flags[@]}" -Wl,-rpath,"$libraries" -o by-pkg-config
  detonates ./by-pkg-config
  (cd consumer && prints missing_file "../found-in-${1##*/}/auditor")
  read -ra flags <<<"$(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs husk-audit)"
  quietly g++ -std=c++20 consumer/audit.cpp "${flags[@]}" -o audit-by-pkg-config
}

check_tarball() {
  say "the tarball: find_package and pkg-config"
  mkdir unpacked
  tar --extract --file "$packages/husk-$version-"*.tar.gz --directory unpacked --strip-components=1
  ! grep -rlF -e "$root/" unpacked || fail "those files name the checkout"
  prints 42 unpacked/bin/husk run -c 'print(6 * 7)'
  quietly shellcheck --shell=bash unpacked/share/bash-completion/completions/husk
  link_against "$scratch/unpacked"
  ! cmake -S consumer -B too-new -DWAY=find_package -DVERSION=99 -DCMAKE_PREFIX_PATH="$scratch/unpacked" >log 2>&1 ||
    fail "find_package took husk $version for version 99"
  grep -q "version: $version" log || fail "find_package didn't refuse husk for its version: $(cat log)"
}

check_headers() {
  say "each public header alone, with g++ and clang++"
  local compiler
  ! grep -rE '^#include' unpacked/include | grep -vE '#include <(husk/.*|[a-z_]+)>' ||
    fail "those headers include more than the standard library"
  # Through -include, since a compiler objects to #pragma once in its main file.
  for compiler in g++ clang++; do
    find unpacked/include -name '*.hpp' -print0 | xargs -0 -n 1 -P "$(cores)" "$compiler" -std=c++20 \
      -fsyntax-only -Wall -Wextra -Wpedantic -Werror -I unpacked/include -x c++ /dev/null -include
  done
}

remove_deb() {
  [ -z "${deb_installed:-}" ] || as_root dpkg --purge husk >/dev/null
  deb_installed=
}

check_deb() {
  say "the .deb: installing it, running it and the workflow's commands, and removing it"
  local deb=("$packages/husk_${version}_"*.deb) needed file step line
  for needed in libc6 libstdc++6 'libfmt[0-9]' libfmt-dev; do
    dpkg-deb --field "${deb[0]}" Depends | grep -q "$needed" || fail "the .deb doesn't depend on $needed"
  done
  ! dpkg-query --status husk >/dev/null 2>&1 || fail "a package husk is installed: remove it, since this would replace it"
  deb_installed=yes
  quietly as_root dpkg --install "${deb[0]}"
  prints 42 /usr/bin/husk run -c 'print(6 * 7)'
  for file in man/man1/husk.1.gz bash-completion/completions/husk zsh/vendor-completions/_husk doc/husk/copyright; do
    dpkg-query --listfiles husk | grep -x "/usr/share/$file" >/dev/null || fail "the .deb lacks /usr/share/$file"
  done
  cp -r "$root/examples" .
  for step in prove batch; do
    line=$(grep -o "husk $step .*" examples/github-actions.yml) || fail "the workflow doesn't run husk $step"
    quietly bash -c "/usr/bin/$line"
  done
  link_against /usr
  remove_deb
  [[ ! -e /usr/bin/husk && ! -e /usr/include/husk ]] || fail "removing the .deb left files"
}

check_shared() {
  say "a shared build, installed and then moved"
  compile "$root" "$build/shared" -DBUILD_SHARED_LIBS=ON -DHUSK_BUILD_TESTS=OFF
  quietly cmake --install "$build/shared" --prefix "$scratch/first"
  mv first moved
  [[ $(ldd moved/bin/husk) == *"libhusk.so.${version%.*} => $scratch/moved/"* ]] ||
    fail "the installed husk doesn't load the library beside it"
  # The namespaces inside husk and husk::audit are private.
  ! nm --dynamic --defined-only --demangle "$build"/shared/src/libhusk{,_audit}.so | cut -s -d ' ' -f 3- |
    grep -vP '^((typeinfo|typeinfo name|vtable) for )?husk::(audit::)?([A-Z]\w*($|::)|\w+($|[([]))' ||
    fail "the shared libraries export those symbols, which aren't public"
  prints 42 moved/bin/husk run -c 'print(6 * 7)'
  link_against "$scratch/moved" -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON
}

check_subprojects() {
  say "FetchContent, from a repository of the files as they are now"
  mkdir source
  git -C "$root" ls-files -z --cached --others --exclude-standard |
    tar --create --directory "$root" --null --ignore-failed-read --files-from - | tar --extract --directory source
  git -C source init --quiet --initial-branch=main
  git -C source add .
  git -C source -c user.name=dev -c user.email= -c commit.gpgsign=false commit --quiet --message=Snapshot
  consume fetching FetchContent -DSOURCE="file://$scratch/source"
  quietly cmake --install fetching --prefix "$scratch/unasked"
  [ ! -e unasked ] || fail "husk installed itself from a project that didn't ask for it"

  say "add_subdirectory, where neither fmt nor nlohmann/json is found, and then its install"
  # The system's headers stand in for the downloads.
  mkdir -p download/include
  cp -r /usr/include/fmt /usr/include/nlohmann download/include
  consume adding add_subdirectory -DSOURCE="$scratch/source" -DHUSK_INSTALL=ON \
    -DCMAKE_DISABLE_FIND_PACKAGE_{fmt,nlohmann_json}=ON \
    -DFETCHCONTENT_SOURCE_DIR_HUSK_{FMT,NLOHMANN_JSON}="$scratch/download"
  quietly cmake --install adding --prefix "$scratch/standalone"
  link_against "$scratch/standalone" -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON
}

# Debian has no actionlint.
check_workflow() {
  say actionlint
  local folder=$build/actionlint
  PATH=$PATH:$folder/bin
  if ! command -v actionlint >/dev/null; then
    command -v micromamba >/dev/null || fail "the workflow example is unchecked: install actionlint, or micromamba"
    say "installing actionlint from conda-forge into $folder"
    quietly micromamba create --yes --prefix "$folder" --channel conda-forge actionlint
  fi
  actionlint "$root/examples/github-actions.yml"
}

package() {
  install_packages git clang pkg-config dpkg-dev file shellcheck
  build_with_image husk_cli
  version=$("$build/husk" --version | cut -d ' ' -f 2)
  scratch=$(realpath "$(mktemp -d)")
  trap 'remove_deb; rm -rf "$scratch"' EXIT
  cd "$scratch" || exit
  cp -r "$root/tests/package/consumer" .

  rm -rf "$packages"
  quietly cpack --config "$build/CPackConfig.cmake" -G 'TGZ;DEB'
  say "made $(echo "$packages"/husk*)"
  local check
  for check in tarball headers deb shared subprojects workflow; do "check_$check"; done
  say "all ways of installing and linking husk work"
}
