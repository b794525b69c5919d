# shellcheck shell=bash disable=SC2154
# For ./dev: the Python package, built and installed as its users do it.

# The tests mostly wait, so several run at once.
wheel_tools=(pytest pytest-xdist)
pytest_flags=(--quiet --numprocesses 3 --dist loadfile)

# install_wheel PYTHON ENVIRONMENT [EXTRAS [PACKAGE...]]: builds the wheel, and puts it in a new virtual environment.
install_wheel() {
  install_packages "${build_packages[@]}" python3-dev python3-pip python3-venv
  say "building the wheel for $("$1" --version), and installing it into $2"
  "$1" -m venv --clear "$2"
  # With one build folder for all interpreters, the library is compiled once.
  "$2/bin/pip" wheel --quiet --no-deps --wheel-dir "$2/dist" --config-settings build-dir="$build/wheel/cmake" "$root"
  local wheels=("$2"/dist/*.whl)
  cp "${wheels[0]}" "$build/wheel"
  "$2/bin/pip" install --quiet --no-compile "${wheels[0]}${3:-}" "${@:4}"
}

# conda_python VERSION prints the path of conda-forge's interpreter.
conda_python() {
  local folder=$build/conda/$1
  if [ ! -x "$folder/bin/python3" ]; then
    command -v micromamba >/dev/null || fail "Python $1 comes from conda-forge: put micromamba on PATH, or give a path"
    say "installing Python $1 into $folder"
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "python=$1" >&2
  fi
  echo "$folder/bin/python3"
}

# python_at PATH|VERSION
python_at() {
  if [[ $1 == 3.* ]]; then conda_python "$1"; else echo "$1"; fi
}

wheel() {
  local other python
  build_with_image husk_cli
  environments=$(mktemp -d)
  trap 'rm -rf "$environments"' EXIT
  cd "$root" || exit
  install_wheel python3 "$environments/all" '[smolagents,inspect]' "${wheel_tools[@]}" "$mypy"
  "$environments/all/bin/mypy" python/husk/inspect_ai.py python/husk/smolagents.py
  # As a user's program sees the installed types. It also fails where an error that it expects doesn't come.
  (cd "$environments" && all/bin/mypy --strict "$root/tests/python/typed_use.py")
  "$environments/all/bin/pytest" "${pytest_flags[@]}"
  for other in "$@"; do
    python=$(python_at "$other")
    install_wheel "$python" "$environments/bare" '' "${wheel_tools[@]}"
    "$environments/bare/bin/pytest" "${pytest_flags[@]}" --ignore tests/python/adapters
  done
  say "the wheels are in $build/wheel"
}
