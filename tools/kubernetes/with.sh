#!/usr/bin/env bash
# with.sh STATE COMMAND...: runs a command beside a new two-node cluster, and removes the cluster.
# The command has the account of examples/kubernetes/sandboxes.yaml, and HUSK_TEST_ADMIN names a kubeconfig
# that may do anything.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
state=$(realpath -m "$1")
shift
cluster() { "$here/cluster.sh" "$state" "$@"; }

cluster down
cluster up "${HUSK_IMAGE:-husk-python}"
trap 'cluster down' EXIT
cluster exec kubectl apply --filename "$here/../../examples/kubernetes/sandboxes.yaml" >/dev/null

own=$state/run/husk.conf
cp "$state/run/admin.conf" "$own"
token=$(cluster exec kubectl --namespace husk create token husk --duration 24h)
for change in "delete-user u" "set-credentials u --token $token" "set-context c --namespace husk-sandboxes"; do
  # shellcheck disable=SC2086
  cluster exec kubectl --kubeconfig "$own" config $change >/dev/null
done
cluster exec kubectl --namespace husk-sandboxes wait --for create serviceaccount/default >/dev/null
cluster exec kubectl --namespace husk-sandboxes wait --for 'jsonpath={.status.used.pods}' resourcequota/husk >/dev/null
cluster exec env -u HUSK_NAMESPACE -u HUSK_RUNTIME HUSK_ENGINE=kubernetes KUBECONFIG="$own" \
  HUSK_TEST_ADMIN="$state/run/admin.conf" HUSK_TEST_CLUSTER="$state" "$@"
