#!/usr/bin/env bash
# check.sh BUILD: tries husk on the cluster that with.sh has started.
set -euo pipefail

tests=$1/tests/husk_tests
examples=$(dirname "$0")/../../examples/kubernetes

kubectl --kubeconfig "$HUSK_TEST_ADMIN" apply --dry-run=server --warnings-as-errors --filename "$examples/serve.yaml"
# Two at a time, since the tests mostly wait for pods, and the nodes have room for no more.
printf '%s\n' '[cluster]' '[python]' '[gate]~[python]' '[portable]~[python]' | xargs -P 2 -n 1 "$tests"
left=$(kubectl get pods --output name)
[ -z "$left" ] || { echo "pods are left: $left"; exit 1; }
