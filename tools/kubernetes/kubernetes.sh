# shellcheck shell=bash disable=SC2154
# For ./dev: tries husk on a private Kubernetes cluster.

# kubernetes, kubernetes batches HUMANEVAL, or kubernetes -- COMMAND...
kubernetes() {
  local here=$root/tools/kubernetes command
  case ${1:-}:$# in
    :0) command=("$here/check.sh" "$build") ;;
    batches:2) command=(python3 "$here/batches.py" "$build/husk" "$(realpath "$2")") ;;
    --:*) command=("${@:2}") ;;
    *) usage ;;
  esac
  command -v micromamba >/dev/null || fail "the cluster's programs come from conda-forge: install micromamba"
  install_packages "${test_packages[@]}" iproute2 openssl procps
  HUSK_ENGINE=docker build_with_image husk_cli husk_tests >&2
  as_root env PATH="$PATH" ROUNDS="${ROUNDS:-5}" PYTHONDONTWRITEBYTECODE=1 "$here/with.sh" "$build/kubernetes" "${command[@]}"
}
