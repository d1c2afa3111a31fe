# Push the image of the Dockerfile, set `public_url`, and make the secret:
#   kubectl create secret generic counterfoil \
#     --from-literal=COUNTERFOIL_KEY="$(counterfoil key new)" \
#     --from-literal=COUNTERFOIL_DATABASE=postgres://…
# After a change to the file: kubectl exec counterfoil-0 -- counterfoil config apply
apiVersion: v1
kind: ConfigMap
metadata: { name: counterfoil }
data:
  counterfoil.yaml: |
    public_url: https://mcp.example.com
    allowed_hosts: [counterfoil]
    connections:
---
apiVersion: v1
kind: Service
metadata: { name: counterfoil }
spec:
  selector: { app: counterfoil }
  ports: [{ name: http, port: 80, targetPort: http }]
---
# Each node keeps the chain's last signed head on its own disk, to notice a store that was altered.
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: counterfoil }
spec:
  replicas: 2
  serviceName: counterfoil
  selector:
    matchLabels: { app: counterfoil }
  template:
    metadata:
      labels: { app: counterfoil }
    spec:
      automountServiceAccountToken: false
      # Otherwise the service's address arrives in variables that begin with COUNTERFOIL_.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext: { runAsNonRoot: true, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch }
      containers:
        - name: gateway
          image: counterfoil:0.1.0
          env: [{ name: COUNTERFOIL_LOG, value: json }]
          envFrom: [{ secretRef: { name: counterfoil } }]
          ports: [{ name: http, containerPort: 7070 }]
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            initialDelaySeconds: 30
          resources:
            requests: { cpu: 250m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: file, mountPath: /etc/counterfoil }
            - { name: data, mountPath: /data }
      volumes: [{ name: file, configMap: { name: counterfoil } }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
