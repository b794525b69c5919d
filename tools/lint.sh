# shellcheck shell=bash disable=SC2154
# For ./dev: formatters, linters and the type checker, each at a fixed version so that all get one verdict.

llvm=22
python_tools=(ruff==0.17.8 "$mypy" nanobind==3.1.0)
tools=$build/tools/bin

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

install_linters() {
  cd "$root" || exit
  install_packages git "clang-format-$llvm" "clang-tidy-$llvm" shellcheck python3-dev python3-venv
  if [ "$(cat "$build/tools/pins" 2>/dev/null)" != "${python_tools[*]}" ]; then
    say "installing ${python_tools[*]} into $build/tools"
    python3 -m venv "$build/tools"
    "$tools/pip" install --quiet "${python_tools[@]}"
    echo "${python_tools[*]}" >"$build/tools/pins"
  fi
}

format() {
  install_linters
  sources '*.cpp' '*.hpp' | xargs -0 "clang-format-$llvm" -i
  "$tools/ruff" format --quiet
}

lint() {
  install_linters
  say "clang-format, shellcheck, ruff, mypy"
  sources '*.cpp' '*.hpp' | xargs -0 "clang-format-$llvm" --dry-run --Werror
  sources dev .ci/run '*.sh' | xargs -0 shellcheck
  "$tools/ruff" format --check --quiet
  "$tools/ruff" check --quiet
  "$tools/mypy"
  say clang-tidy
  # A build folder of its own, because clang can't read GCC's precompiled headers, and takes each file alone.
  configure "$build/lint" -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DHUSK_UNITY_BUILD=OFF
  cmake --log-level=WARNING -DHUSK_BUILD_PYTHON=ON -DPython_EXECUTABLE="$tools/python" "$build/lint" >/dev/null
  sources '*.cpp' | xargs -0 -n 1 -P "$(cores)" "clang-tidy-$llvm" -p "$build/lint" --quiet \
    --extra-arg=-Wno-error --extra-arg=-w
}
