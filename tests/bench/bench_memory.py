"""The memory in BPF maps, and all that the agent's cgroup is charged."""

import re

from harness import Agent, Load, Machine, MiB
from meter import add_pods, row

# 6.1 reports the most that a map could take, not what it has.
KERNEL = "6.12"
SHAPE = {"nodes": "2G,2G"}
PODS, PAGES_EACH = 250, 4


def map_bytes(agent):
    maps = {re.search(r"map_id:\s*(\d+)", text)[1]: int(re.search(r"memlock:\s*(\d+)", text)[1])
            for text in agent.descriptors() if "map_type" in text}
    return sum(maps.values())


with Machine() as machine:
    pages = PODS * PAGES_EACH
    machine.set_pool({0: pages // 2, 1: pages // 2})
    # A first start reads the libraries from disk, and is charged for them.
    Agent(machine).stop()
    cgroup = machine.cgroup("agent")
    agent = Agent(machine, cgroup=cgroup)
    row("BPF maps: no page used", map_bytes(agent), most=2 * MiB, unit="B")
    for pod in add_pods(machine, range(PODS)):
        Load.start(machine, cgroup=pod).take(PAGES_EACH)
    assert agent.metrics().pages("used_bytes", group="pods") == pages
    row(f"BPF maps: {pages:,} pages used by {PODS} pods", map_bytes(agent),
        most=2 * MiB + 100 * pages, unit="B")
    row("the peak of the agent's cgroup then, without its libraries' files",
        int(cgroup.read("memory.peak")), unit="B")
