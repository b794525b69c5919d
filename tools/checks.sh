# shellcheck shell=bash disable=SC2154
# For ./dev: the checks that need a build of their own, or too long for the suite.

build_in() { cmake --build "$1" --parallel "$(cores)" --target "${@:2}"; }

fuzz() {
  local seconds=${1:-60} folder=$build/fuzz targets=(frames files traces diffs jobs observations cells) target
  install_packages clang libclang-rt-dev
  configure "$folder" -DCMAKE_CXX_COMPILER=clang++ -DHUSK_FUZZ=ON -DHUSK_WERROR=OFF -DCMAKE_BUILD_TYPE=None
  build_in "$folder" "${targets[@]/#/fuzz_}"
  for target in "${targets[@]}"; do
    say "fuzzing $target for $seconds s; an input that fails is kept in $folder"
    mkdir -p "$folder/corpus/$target"
    "$folder/tests/fuzz/fuzz_$target" "$folder/corpus/$target" -max_total_time="$seconds" -timeout=20 \
      -artifact_prefix="$folder/$target-" -verbosity=0 -print_final_stats=1
  done
}

# sanitized FOLDER FLAGS TESTS [CMAKE-ARGS...]
# Unoptimised, since building takes longer than running.
sanitized() {
  configure "$1" -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="-g1 -fno-sanitize-recover=all $2" "${@:4}"
  build_in "$1" husk_tests
  # The runtimes of GCC 12 crash at start-up on kernels that randomise 32 bits of an address.
  setarch "$(uname -m)" --addr-no-randomize "$1/tests/husk_tests" "$3"
}

sanitize() {
  install_packages "${test_packages[@]}"
  build_with_image husk_cli
  say "ASan and UBSan"
  # The vptr check opens a pipe, and so reports false faults in the tests that use up the descriptors.
  sanitized "$build/asan" "-fsanitize=address,undefined -fno-sanitize=vptr -D_GLIBCXX_ASSERTIONS" \
    '~[engine]~[slow],[python],[threads],[scan]'
  say TSan
  # GCC warns of the fences in Boost.Asio, which TSan doesn't follow.
  TSAN_OPTIONS=halt_on_error=1 sanitized "$build/tsan" "-fsanitize=thread -Wno-tsan" '[threads]' -DHUSK_TEST_TAG=threads
}

soak() {
  build_with_image husk_cli husk_soak
  "$build/tests/soak/husk_soak" "${1:-1000}" "${@:2}"
}

serve() {
  local folder=$build/schemathesis pin=schemathesis==4.32.5
  install_packages python3-venv
  build_with_image husk_cli
  if [ "$(cat "$folder/pins" 2>/dev/null)" != $pin ]; then
    say "installing $pin into $folder"
    python3 -m venv --clear "$folder"
    "$folder/bin/pip" install --quiet $pin
    echo $pin >"$folder/pins"
  fi
  python3 "$root/tests/serve/load.py" "$build/husk" "${1:-40}"
  python3 "$root/tests/serve/generated_requests.py" "$build/husk" "$folder/bin/schemathesis"
}
