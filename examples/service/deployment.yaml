# An example for `fleetwatt import`. The metrics beside it are of a simulated run of this service.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: chat
spec:
  replicas: 2
  selector:
    matchLabels: {app: chat}
  template:
    metadata:
      labels: {app: chat}
    spec:
      nodeSelector:
        nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
      containers:
        - name: vllm
          image: vllm/vllm-openai:v0.11.0
          args:
            - --model=$(MODEL)
            - --served-model-name=chat
            - --max-model-len=16384
            - --max-num-seqs=128
            - --port=8000
          env:
            - name: MODEL
              value: meta-llama/Llama-3.1-8B-Instruct
            - name: HF_TOKEN
              valueFrom:
                secretKeyRef: {name: hub, key: token}
          resources:
            limits:
              nvidia.com/gpu: 1
