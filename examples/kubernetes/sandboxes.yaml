# A namespace for husk's pods, and an account that may do what husk needs there and nothing else.
# Keep all else out of this namespace: whoever may create a pod here can read the Secrets here.
apiVersion: v1
kind: Namespace
metadata:
  name: husk-sandboxes
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: Namespace
metadata:
  name: husk
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: husk
  namespace: husk
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: husk
  namespace: husk-sandboxes
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [create, get, list, watch, delete]
- apiGroups: [""]
  resources: [pods/exec]
  verbs: [create, get]
# Only for `husk prove`, which sees that a pod's log is empty.
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: husk
  namespace: husk-sandboxes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: husk
subjects:
- kind: ServiceAccount
  name: husk
  namespace: husk
---
# A second layer. A script can make no IP socket, whether or not the cluster enforces this.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-all
  namespace: husk-sandboxes
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
# Room for 32 pods with the default limits. Each takes 304 MiB, and reserves 0.51 CPUs.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: husk
  namespace: husk-sandboxes
spec:
  hard:
    pods: "32"
    limits.memory: 10Gi
    requests.cpu: "17"
