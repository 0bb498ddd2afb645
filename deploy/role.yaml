# The least that a supervisor needs, in one namespace: kubectl apply --namespace NAMESPACE --filename role.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: opencomb
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: opencomb
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, delete]
  # A WebSocket opens with a GET. Kubernetes 1.35 and later ask for `create` too.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  # Only for the network-policy wall. `create` is not needed if an administrator supplies the policy.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [create, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: opencomb
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: opencomb
subjects:
  - kind: ServiceAccount
    name: opencomb
