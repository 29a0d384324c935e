"""The slowest scrape, by the clock, while a workload keeps its mmap lock."""

import time

from harness import Agent, Load, Machine
from meter import add_pods, row

SCRAPES = 10


def slowest_scrape(agent, workload, jam):
    """Before each scrape the workload maps a page, so that the agent has to list its mappings."""
    slowest = 0
    for _ in range(SCRAPES):
        workload.map(1)
        if jam:
            workload.jam(hold=False)
        began = time.monotonic_ns()
        agent.get("/metrics")
        slowest = max(slowest, time.monotonic_ns() - began)
        if jam:
            assert not workload.has_replied(), "the lock was free before the scrape ended"
            workload.unjam()
    return slowest


with Machine() as machine:
    loads = [Load.start(machine, cgroup=pod) for pod in add_pods(machine, range(10))]
    for load in loads:
        load.take(1)
    running = Agent(machine)
    running.get("/metrics")
    calm = slowest_scrape(running, loads[0], jam=False)
    row("the slowest scrape while a workload's mmap lock is contended, and without that",
        slowest_scrape(running, loads[0], jam=True), calm, share=3)
