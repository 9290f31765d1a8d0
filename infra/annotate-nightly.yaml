# Tags each night's new and changed files, on a cluster that grows with the work and ends with it.
# Replace the image, the bucket and the service account, then: kubectl apply -f infra/annotate-nightly.yaml
apiVersion: ray.io/v1
kind: RayCronJob
metadata:
  name: tagmill-annotate
spec:
  schedule: "0 2 * * *" # in the operator's time zone
  jobTemplate:
    entrypoint: tagmill annotate --model gs://BUCKET/model --input gs://BUCKET/documents --output gs://BUCKET/entities
    activeDeadlineSeconds: 79200 # ends before the next night's run, which takes up whatever is left
    shutdownAfterJobFinishes: true
    ttlSecondsAfterFinished: 600
    rayClusterSpec:
      rayVersion: "2.61.0"
      enableInTreeAutoscaling: true
      authOptions:
        mode: token # the operator makes the token and keeps it in a Secret
      headGroupSpec:
        rayStartParams:
          num-cpus: "0"
        template:
          spec:
            serviceAccountName: tagmill # holds the right to the bucket
            securityContext:
              runAsNonRoot: true
            containers:
              - name: ray-head
                image: REGISTRY/tagmill:cpu
                resources:
                  requests: { cpu: "2", memory: 8Gi }
                  limits: { cpu: "2", memory: 8Gi }
      workerGroupSpecs:
        - groupName: taggers
          replicas: 1
          minReplicas: 1
          maxReplicas: 16
          rayStartParams: {}
          template:
            spec:
              serviceAccountName: tagmill
              securityContext:
                runAsNonRoot: true
              containers:
                - name: ray-worker
                  image: REGISTRY/tagmill:cpu
                  resources:
                    requests: { cpu: "8", memory: 16Gi }
                    limits: { cpu: "8", memory: 16Gi }
