apiVersion: performance.openshift.io/v2
kind: PerformanceProfile
metadata:
  name: dataplane
spec:
  cpu:
    reserved: 0-1,32-33
    isolated: 2-31,34-63
  hugepages:
    defaultHugepagesSize: 1G
    pages:
      - size: 1G
        count: 9
      - size: 2M
        count: 512
        node: 1
  numa:
    topologyPolicy: restricted
