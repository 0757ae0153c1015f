# Copies `orders` to `orders-v2` in four shards. docs/repartition.md says what to change.
apiVersion: batch/v1
kind: Job
metadata:
  name: repartition-orders
spec:
  completionMode: Indexed
  # Shards wait for each other, so these two and the number in --shard must be equal.
  completions: 4
  parallelism: 4
  backoffLimit: 20
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
      # Bad usage, or a stop that needs a person. After any other exit, a new pod resumes.
      - action: FailJob
        onExitCodes:
          containerName: retopic
          operator: In
          values: [2, 4]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: retopic
          image: registry.example.com/retopic:0.1.0
          args:
            - repartition
            - start
            - orders
            - --to=orders-v2
            - --partitions=24
            - --shard=$(JOB_COMPLETION_INDEX)/4
            - --throttle=50MB/s
            - --command-config=/etc/retopic/client.properties
            - --state-dir=/var/lib/retopic
            - --yes
          env:
            - name: JOB_COMPLETION_INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            requests:
              cpu: "1"
              memory: 256Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: client
              mountPath: /etc/retopic
              readOnly: true
            - name: runs
              mountPath: /var/lib/retopic
      volumes:
        - name: client
          secret:
            secretName: retopic-client
        - name: runs
          emptyDir: {}
