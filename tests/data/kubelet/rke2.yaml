write-kubeconfig-mode: "0640"
kubelet-arg:
  - system-reserved=cpu=1,memory=1Gi
  - "--kube-reserved=memory=256Mi"
