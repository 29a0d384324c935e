"""A scrape, beside node_exporter."""

import time
from statistics import mean
from urllib.request import Request, urlopen

from harness import Agent, Load, Machine
from meter import add_pods, cost, row, start_node_exporter

PODS, SCRAPES, INTERVAL = 250, 10, 15


def scrape_cost(server, encoding, change=lambda: None):
    """The mean cost of a scrape, plus that of whatever change() makes the server do."""
    request = Request(f"http://127.0.0.1:{server.port}/metrics",
                      headers={"Accept-Encoding": encoding})
    costs = []
    for _ in range(1 + SCRAPES):
        time.sleep(INTERVAL)
        costs.append(cost(lambda: (change(), urlopen(request).read()), server))
    return mean(costs[1:])


with Machine() as machine:
    machine.set_pool({0: 160, 1: 160})
    pods = add_pods(machine, range(PODS))
    servers = Agent(machine), start_node_exporter(machine)
    for first, users, share in ((0, 10, 0.5), (10, PODS, 1)):
        for pod in pods[first:users]:
            load = Load.start(machine, cgroup=pod)
            load.take(1)
        case = f"{PODS} pods, {users} with hugepages"
        for encoding, manner in (("identity", "a scrape"), ("gzip", "a compressed scrape")):
            row(f"{manner}: {case}", *(scrape_cost(server, encoding) for server in servers),
                share=share)
        row(f"a page taken and freed, then a compressed scrape: {case}",
            *(scrape_cost(server, "gzip", lambda: load.call("cycle", 1)) for server in servers),
            share=share)
        assert servers[0].metrics().pages("used_bytes", group="pods") == users
