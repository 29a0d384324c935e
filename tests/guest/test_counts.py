"""The agent's counts equal the kernel's, to the page."""

import pytest

from harness.agreement import FLAGS, assert_agree, by_agent
from harness.churn import Churn

# Node 1 has a CPU but no memory, node 2 does not exist, and node 3 has no CPU.
odd_machine = pytest.mark.shape(nodes="3G,0,-,3G", pools="2Mi=32,0,0,32 1Gi=1,0,0,1")


def take_in_every_way(machine, process):
    """Takes 15 pages and leaves 3 promised."""
    process.take(1)
    process.take(2, shared=True)
    process.memfd().fallocate(3)
    process.shmat(process.shmget(4)).touch()
    process.open(machine.mount() / "file").map(8).touch(5)


@pytest.mark.kernel_sensitive
def test_pages_taken_in_every_way_before_and_after_the_start(machine, load, agent):
    take_in_every_way(machine, load(cgroup=machine.cgroup("system.slice/old.service"), node=0))
    running = agent(*FLAGS)
    assert_agree(machine, running, {(0, "system"): 15})

    pod = load(cgroup=machine.cgroup("kubepods/new"), node=1)
    take_in_every_way(machine, pod)
    assert_agree(machine, running, {(0, "system"): 15, (1, "pods"): 15})
    metrics = running.metrics()
    assert metrics.value("allocations_total", numa_node=1, group="pods") == 15
    assert metrics.value("allocations_total", group="system") == 0
    assert metrics.pages("promised_bytes") == 6
    assert running.raised() == set()

    pod.kill()
    assert_agree(machine, running, {(0, "system"): 15, (1, "pods"): 9})


@pytest.mark.kernel_sensitive
def test_migration_cgroup_removal_and_resize(machine, load, agent):
    cgroup = machine.cgroup("kubepods/job")
    process = load(cgroup=cgroup, node=0)
    process.take(3)
    running = agent(*FLAGS)
    process.open(machine.mount() / "file").map(5).touch()

    process.migrate(0, 1)
    assert_agree(machine, running, {(1, "pods"): 8})
    process.kill()
    cgroup.remove()
    assert_agree(machine, running, {(1, "pods"): 5})

    machine.set_pool({1: 2})
    assert_agree(machine, running, {(1, "pods"): 5})
    metrics = running.metrics()
    assert (metrics.pages("capacity_bytes", numa_node=1), metrics.pages("surplus_bytes")) == (2, 3)
    assert metrics.value("allocations_total") == 5


def test_a_service_is_named_though_the_kernel_charges_the_root(machine, load, agent):
    def start(name):
        process = load(cgroup=machine.cgroup(f"system.slice/{name}", controllers=()), node=0)
        take_in_every_way(machine, process)

    start("old.service")
    running = agent(*FLAGS)
    start("new.service")
    metrics = running.metrics()
    assert metrics.pages("workload_used_bytes", unit="new.service") == 15
    # Nobody maps the memfd's 3 pages, so nothing tells who took them before the agent's time.
    assert metrics.pages("workload_used_bytes", unit="old.service") == 12
    assert by_agent(running) == {(0, "system"): 27, (0, "other"): 3}


def test_a_guests_memory_is_not_the_switchs_claim(machine, load, agent):
    flags = (*FLAGS, "--reserved-memory=0:hugepages-2Mi=32Mi")
    running = agent(*flags)
    memory = load(cgroup=machine.cgroup("kubepods/vm")).memfd().truncate(16)
    memory.map(16)
    switch = load(cgroup=machine.cgroup("system.slice/switch.service"), node=0)
    switch.adopt(memory).map(16).touch()
    load(cgroup=machine.cgroup("kubepods/job"), node=0).take(40)

    assert_agree(machine, running, {(0, "system"): 16, (0, "pods"): 40})
    assert "reservation_shortfall" in running.raised()
    running.stop()
    assert "reservation_shortfall" in agent(*flags).raised()


def test_spills_are_counted_for_the_node_that_was_wanted(machine, load, agent):
    machine.set_pool({0: 2})
    running = agent(*FLAGS)
    load(node=0).take(5)
    load(node=0, bind=1).take(4)
    load(node=0, cgroup=machine.cgroup("confined", mems=1)).take(4)
    load(node=1, prefer=0).take(1)
    metrics = running.metrics()
    assert [metrics.value("spills_total", numa_node=node) for node in (0, 1)] == [4, 0]


@odd_machine
def test_gigantic_pages_and_sparse_and_memoryless_nodes(machine, load, agent):
    load(cgroup=machine.cgroup("system.slice/old.service"), bind=3).take(1, size="1Gi")
    running = agent(*FLAGS)
    pod = load(cgroup=machine.cgroup("kubepods/job"), node=1)
    mapping = pod.take(1, size="1Gi")
    node, = set(pod.take(4).nodes())

    assert_agree(machine, running, {(3, "system"): 1, (0, "pods"): 1}, size="1Gi")
    assert_agree(machine, running, {(node, "pods"): 4})
    metrics = running.metrics()
    assert {labels["numa_node"] for labels, _ in metrics.series("capacity_bytes")} == {"0", "3"}
    assert metrics.value("spills_total", size="2Mi") == 0
    mapping.unmap()
    assert_agree(machine, running, {(3, "system"): 1}, size="1Gi")


@pytest.mark.parametrize("seed", [
    1, pytest.param(2, marks=odd_machine), pytest.param(3, marks=pytest.mark.shape(cgroup="v1"))])
def test_a_random_workload_ends_in_agreement(machine, agent, seed):
    churn = Churn(machine, seed)
    for _ in range(40):
        churn.step()
    running = agent(*FLAGS)
    for _ in range(6):
        for _ in range(25):
            churn.step()
        assert_agree(machine, running)
    assert running.metrics().value("allocations_total") > 50
    assert running.metrics().value("events_lost_total") == 0
    churn.finish()
    assert_agree(machine, running)
