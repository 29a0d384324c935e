"""What guest tests, the demo and the benchmark use to drive a guest from the inside."""

from .agent import Agent, Metrics, hugeward
from .cgroup import Cgroup
from .kubelet import Kubelet
from .load import BusError, Load
from .machine import Machine
from .ovs import Ovs
from .process import Process, free_port, http_get, run, wait_until
from .prometheus import Prometheus
from .sizes import GiB, MiB, PAGE, page_bytes
from .trace import Trace

__all__ = [
    "Agent", "BusError", "Cgroup", "GiB", "Kubelet", "Load", "Machine", "Metrics", "MiB", "Ovs",
    "PAGE", "Process", "Prometheus", "Trace", "free_port", "http_get", "hugeward", "page_bytes",
    "run", "wait_until",
]
