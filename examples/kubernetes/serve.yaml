# `husk serve`, with its pods in the namespace of sandboxes.yaml. Apply that first, push both images (see the
# Dockerfile), put their names below, and make the token:
#
#   kubectl --namespace husk create secret generic husk-token --from-literal token="$(openssl rand -hex 32)"
apiVersion: apps/v1
kind: Deployment
metadata:
  name: husk
  namespace: husk
spec:
  # A session lives in the server that made it. Jobs alone can be spread over more.
  replicas: 1
  selector:
    matchLabels: {app: husk}
  template:
    metadata:
      labels: {app: husk}
    spec:
      serviceAccountName: husk
      enableServiceLinks: false
      terminationGracePeriodSeconds: 90 # More than --drain-timeout.
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        fsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: husk
        image: registry.example/husk-serve:1
        command:
        - husk
        - serve
        - --engine=kubernetes
        - --namespace=husk-sandboxes
        - --image=registry.example/husk-python:1
        - --listen=0.0.0.0:8080
        - --token-file=/etc/husk/token
        # With the old server's during a rollout, these fit the quota.
        - --jobs=4
        - --max-sessions=12
        env:
        - {name: HOME, value: /tmp} # For kubectl's cache.
        ports:
        - {name: http, containerPort: 8080}
        readinessProbe:
          httpGet: {path: /healthz, port: http}
          periodSeconds: 30 # Without --reuse, each probe uses up a pod.
          timeoutSeconds: 10
        resources:
          requests: {cpu: 250m, memory: 512Mi}
          limits: {memory: 2Gi} # Each pod takes a kubectl here.
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: token, mountPath: /etc/husk, readOnly: true}
        - {name: tmp, mountPath: /tmp}
      volumes:
      - name: token
        secret: {secretName: husk-token, defaultMode: 0440}
      - name: tmp
        emptyDir: {sizeLimit: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: husk
  namespace: husk
spec:
  selector: {app: husk}
  ports:
  - {name: http, port: 8080, targetPort: http}
