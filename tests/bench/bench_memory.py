"""The agent's memory, beside node_exporter's."""

import time
from urllib.request import Request, urlopen

from harness import Agent, Load, Machine, MiB
from meter import add_pods, map_bytes, private, resident, row, start_node_exporter

# 6.1 reports the most that a map could take, not what it has.
KERNEL = "6.12"
# Transparent hugepages would pad node_exporter's heap by half, and flatter hugeward.
SHAPE = {"nodes": "2G,2G", "append": "transparent_hugepage=madvise"}
PODS, PAGES_EACH = 250, 4
SCRAPES, INTERVAL = 20, 15


def scrape_for_a_while(servers):
    """As Prometheus would, so that each server's heap reaches its working size."""
    for _ in range(SCRAPES):
        time.sleep(INTERVAL)
        for server in servers:
            urlopen(Request(f"http://127.0.0.1:{server.port}/metrics",
                            headers={"Accept-Encoding": "gzip"})).read()


with Machine() as machine:
    pages = PODS * PAGES_EACH
    machine.set_pool({0: pages // 2, 1: pages // 2})
    pods = add_pods(machine, range(PODS))
    # A first start reads the libraries from disk, and is charged for them.
    Agent(machine).stop()
    cgroup = machine.cgroup("agent")
    agent = Agent(machine, cgroup=cgroup)
    servers = agent, start_node_exporter(machine)
    row("BPF maps: no page used", map_bytes(agent), most=2 * MiB, unit="B")
    for first, users in ((0, 10), (10, PODS)):
        for pod in pods[first:users]:
            Load.start(machine, cgroup=pod).take(PAGES_EACH)
        assert agent.metrics().pages("used_bytes", group="pods") == users * PAGES_EACH
        scrape_for_a_while(servers)
        case = f"{PODS} pods, {users} with hugepages"
        row(f"private memory: {case}", *map(private, servers), share=0.5, unit="B")
        row(f"resident memory: {case}", *map(resident, servers), unit="B")
    row(f"BPF maps: {pages:,} pages used by {PODS} pods", map_bytes(agent),
        most=2 * MiB + 100 * pages, unit="B")
    row("the peak of the agent's cgroup then, without its libraries' files",
        int(cgroup.read("memory.peak")), unit="B")
