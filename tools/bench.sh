# shellcheck shell=bash disable=SC2154
# For ./dev: the benchmark, and the interpreters that it compares husk with.

# environment NAME [PACKAGE...]
# Made from the interpreter that the default image copies, and free of the system's packages.
environment() {
  local folder=$build/bench/$1
  [ ! -f "$folder/complete" ] || return 0
  say "making $folder${2:+ with ${*:2}}"
  /usr/bin/python3 -m venv --clear --without-pip "$folder"
  [ $# = 1 ] || /usr/bin/python3 -m pip --python "$folder/bin/python" install --quiet "${@:2}"
  touch "$folder/complete"
}

bench() {
  install_packages python3-pip python3-venv bubblewrap
  build_with_image husk_cli husk_bench
  "$build/husk" image build --from-host --python /usr/bin/python3
  ensure_data_image
  environment bare
  environment data "$("$build/husk" image ls | grep '^husk-test-data' | grep -o 'pandas==[^ ]*')"
  environment peers 'llm-sandbox[docker]==0.3.46' epicbox==1.1.0 'urllib3<2'
  environment jupyter ipykernel jupyter_client
  local file tasks=()
  for file in "$@"; do
    tasks+=("$build/bench/$(basename "$file" .gz)")
    gzip --decompress --force --stdout "$file" >"${tasks[-1]}"
  done
  "$build/tests/bench/husk_bench" "$build/bench" "$root" "${ROUNDS:-30}" "${PARTS:-all}" "${tasks[@]}"
  if [[ ${PARTS:-all} =~ all|python ]]; then
    install_wheel /usr/bin/python3 "$build/bench/package"
    "$build/bench/package/bin/python" "$root/tests/bench/package.py" "${ROUNDS:-30}" "${tasks[@]}"
  fi
}
