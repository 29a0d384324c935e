"""Checks the agent's counts against the kernel's. With BPF, the agent counts independently."""

import re

from .cgroup import Cgroup
from .sizes import page_bytes

ROOTS = {"pods": "kubepods", "system": "system.slice", "kube": "runtime.slice"}
FLAGS = ("--no-kubelet", "--pods-cgroup=/kubepods", "--system-reserved-cgroup=/system.slice",
         "--kube-reserved-cgroup=/runtime.slice")


def charged(cgroup, size="2Mi"):
    """{node: pages} of a cgroup and its descendants, by its numa_stat."""
    if not cgroup.path.exists():
        return {}
    last_line = cgroup.read(f"hugetlb.{size[:-1]}B.numa_stat").splitlines()[-1]
    return {int(node): int(amount) // page_bytes(size)
            for node, amount in re.findall(r"N(\d+)=(\d+)", last_line)}


def by_kernel(machine, size="2Mi"):
    """{(node, group): pages}, without the zeros."""
    used = {(node, group): pages for group, root in ROOTS.items()
            for node, pages in charged(Cgroup(root), size).items()}
    for node in machine.nodes:
        in_groups = sum(used.get((node, group), 0) for group in ROOTS)
        used[node, "other"] = machine.used(node, size) - in_groups
    return {key: pages for key, pages in used.items() if pages}


def by_agent(agent, size="2Mi"):
    return {(int(labels["numa_node"]), labels["group"]): int(amount) // page_bytes(size)
            for labels, amount in agent.metrics().series("used_bytes", size=size) if amount}


def assert_agree(machine, agent, expected=None, size="2Mi"):
    assert by_agent(agent, size) == by_kernel(machine, size)
    assert expected is None or by_kernel(machine, size) == expected
