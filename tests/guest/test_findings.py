"""Each finding is raised by the state that it names, and cleared when that ends.

raised() is one scrape. Where it follows an event directly, the scrape must not lag behind.
"""

from pathlib import Path

import pytest

from harness import BusError, MiB, Trace, run
from harness.diagnosis import assert_refusal, assert_says, assert_trace_agrees, failure, reserve

# Node 2 is too small for the 1Gi page that the boot line asks for.
THREE_NODES = pytest.mark.shape(nodes="512M,512M,512M", cpus=3, pools="1Gi=0,0,1")


def test_a_pod_drains_a_node_that_has_a_reservation(machine, agent, load):
    watcher = agent(reserve(32, 32))
    job = load(cgroup=machine.pod("job-7", "batch"), node=0)
    job.take(32)
    assert watcher.raised() == set()

    excess = job.take(1)
    assert watcher.raised(numa_node=0) == {"reservation_shortfall", "pods_over_allocatable"}
    assert watcher.raised(numa_node=1) == set()
    assert_says(watcher.finding("reservation_shortfall"), "node 0 is 1 page", "batch/job-7 has 33")
    assert_says(watcher.finding("pods_over_allocatable"), "1 more than the 32 allocatable")
    excess.unmap()
    assert watcher.raised() == set()

    job.take(32)
    load(cgroup=machine.pod("other"), node=1).take(1)
    assert watcher.raised(numa_node=0) == {
        "reservation_shortfall", "pods_over_allocatable", "node_exhausted"}
    assert_says(watcher.finding("node_exhausted"), "node 1 has 63 free", "batch/job-7 has 64")
    job.kill()
    assert watcher.raised() == set()


def test_promises_count_against_a_reservation_unless_they_are_the_owners(machine, agent, load):
    watcher = agent(reserve(32, 32))
    load(cgroup=machine.cgroup("system.slice/db.service", controllers=())).map(40)
    pod = load(cgroup=machine.pod("lazy"), node=0)
    pod.map(64)
    assert watcher.raised() == set()
    excess = pod.map(1)
    assert watcher.raised() == {"reservation_shortfall"}
    assert_says(watcher.finding("reservation_shortfall"), "the machine is 1 page",
                "default/lazy) is promised 65")
    excess.unmap()
    assert watcher.raised() == set()


def test_a_pods_orphan_counts_against_a_reservation_and_a_mount_does_not(machine, agent, load):
    watcher = agent(reserve(16, 16), "--orphan-age=1s")
    machine.mount(options="min_size=32M")
    pod = load(cgroup=machine.pod("job"), node=0)
    mapping = pod.take(16)
    child = pod.fork()
    mapping.touch()
    child.kill()
    pod.open(machine.mount() / "file").map(80)
    assert watcher.raised(severity="critical") == set()
    pod.open(machine.mount() / "more").map(1)
    pod.kill()
    load(cgroup=machine.pod("next")).take(16)
    watcher.wait_for("orphaned_pages")
    watcher.wait_for("reservation_shortfall")


def test_the_host_outgrows_its_reservation(machine, agent, load):
    machine.pod("idle")
    watcher = agent(reserve(8, 8))
    daemon = load(cgroup=machine.cgroup("system.slice/ovs.service", controllers=()), node=1)
    daemon.take(8)
    assert watcher.raised() == set()
    excess = daemon.take(3)
    assert watcher.raised() == watcher.raised(numa_node=1) == {"host_over_reservation"}
    assert_says(watcher.finding("host_over_reservation"), "3 pages", "ovs.service has 11")
    excess.unmap()
    assert watcher.raised() == set()


def test_a_pool_that_is_not_allocated_yet(machine, agent):
    machine.set_pool({0: 0, 1: 0})
    watcher = agent(reserve(8, 8))
    assert watcher.raised() == {"config_invalid", "reservation_shortfall"}
    assert "grow node 0's pool" in watcher.finding("reservation_shortfall")["advice"]
    machine.set_pool({0: 8, 1: 8})
    assert watcher.raised() == set()


def test_without_bpf_the_shortfall_is_still_found(machine, agent, load):
    pod = machine.pod("job")
    watcher = agent(reserve(32, 32), "--disable-probe=all")
    assert watcher.raised() == {"degraded"}
    assert watcher.metrics().series("finding", name="promise_at_risk") == []
    load(cgroup=pod, node=0).take(40)
    assert_says(watcher.wait_for("reservation_shortfall"), "node 0 is 8 pages", "has 40 there")


def test_a_promise_is_at_risk_before_the_sigbus(machine, agent, load):
    watcher = agent()
    upf = load(cgroup=machine.pod("upf-0", "telco", mems=1), comm="upf")
    mapping = upf.map(48)
    job = load(cgroup=machine.pod("job-7", "batch"), node=1)
    job.take(16)
    assert watcher.raised() == set()
    job.take(32)
    assert watcher.raised() == watcher.raised(numa_node=1) == {"promise_at_risk"}
    assert_says(watcher.finding("promise_at_risk"), "only 16 free", "(cpuset)",
                f"upf (pid {upf.pid}, telco/upf-0) is promised 48", "batch/job-7 has 48 there")

    mapping.crash()
    assert_refusal(failure(pid=upf.pid), "node_exhausted", "SIGBUS", "telco/upf-0",
                   "only node 1 (cpuset)", "batch/job-7 has 48", "node 0 has 64 free")
    assert watcher.raised() == {"workload_failed"}
    assert watcher.metrics().value("failures_total", group="pods", cause="node_exhausted") == 1


@pytest.mark.kernel_sensitive
def test_a_promise_is_at_risk_after_mbind_or_a_cpuset_change(machine, agent, load):
    watcher = agent()
    pod = machine.pod("vm")
    process = load(cgroup=pod)
    mapping = process.map(80)
    assert watcher.raised() == set()

    mapping.mbind("bind", 0)
    assert watcher.raised(numa_node=0) == {"promise_at_risk"}
    assert_says(watcher.finding("promise_at_risk"), "(bind policy)", "80 pages", "only 64 free")
    mapping.mbind("default")
    assert watcher.raised() == set()

    process.policy("bind", 1)
    assert watcher.raised(numa_node=1) == {"promise_at_risk"}
    process.policy("default")
    assert watcher.raised() == set()

    pod.set(mems=1)
    assert_says(watcher.wait_for("promise_at_risk"), "node 1", "(cpuset)")
    pod.set(mems="0-1")
    watcher.wait_for_clear("promise_at_risk")


def test_promises_older_than_the_agent_are_judged(machine, agent, load, hugeward):
    first, second = load(bind=1), load(bind=1)
    first.map(40)
    second.open(machine.mount() / "shared").map(40)
    second.fork()
    found = hugeward("check", "--json", status=1).json["findings"]
    assert [finding["name"] for finding in found] == ["promise_at_risk"]
    watcher = agent()
    assert_says(watcher.finding("promise_at_risk"), "80 pages", f"pid {first.pid}")
    first.kill()
    assert watcher.raised() == set()


def test_each_part_of_a_shared_file_is_judged_by_its_own_mapping(machine, agent, load):
    watcher = agent()
    path = machine.mount() / "rings"
    halves = [load(bind=node).open(path).map(40, first=40 * node) for node in machine.nodes]
    assert watcher.raised() == set()
    for mapping in halves:
        mapping.load.kill()
    path.unlink()

    mapping = load().map(100, shared=True)
    mapping.mbind("bind", 0, count=80).mbind("bind", 1, first=80, count=20)
    assert_says(watcher.finding("promise_at_risk"), "node 0", "80 pages")


def test_reading_a_private_view_of_a_file_needs_no_page(machine, agent, load):
    watcher = agent()
    path = machine.mount() / "table"
    load(bind=0).open(path).map(20).touch()
    readers = machine.cgroup("readers", max=30, rsvd_max=60)
    for _ in range(3):
        view = load(cgroup=readers, bind=0).open(path).map(20, shared=False, readonly=True)
        view.touch(read=True)
    assert watcher.raised(severity="critical") == set()


def test_a_finding_stands_while_its_process_is_busy(agent, load):
    watcher = agent()
    process = load()
    process.map(80).mbind("bind", 1)
    watcher.wait_for("promise_at_risk")
    process.send("repeat", 10**9, "policy", "default")
    assert all("promise_at_risk" in watcher.raised() for _ in range(20))


@THREE_NODES
def test_a_promise_is_at_risk_on_a_set_that_no_process_has(machine, agent, load):
    machine.set_pool({0: 10, 1: 10, 2: 10})
    watcher = agent()
    load(bind=0).map(6)
    load(bind=(0, 1)).map(14)
    assert "promise_at_risk" not in watcher.raised()
    load(bind=1).map(1)
    assert_says(watcher.finding("promise_at_risk"), "nodes 0-1", "21 pages", "node 2 has 10 free")


def test_a_mapping_outgrows_its_limit(machine, agent, load):
    watcher = agent()
    pod = machine.pod("patroni", max=16)
    process = load(cgroup=pod)
    mapping = process.map(20).touch(4)
    assert watcher.raised() == {"mapping_over_limit", "limit_trap"}
    assert_says(watcher.finding("mapping_over_limit"), "limit of 16 pages", "4 in use and 16 more",
                f"pid {process.pid}, default/patroni")
    with pytest.raises(BusError, match="page 16"):
        mapping.touch()
    pod.set(max=20, rsvd_max=20)
    watcher.wait_until(lambda: not watcher.raised(), "both were cleared")


def test_a_promise_from_another_cgroup_counts_where_it_will_be_touched(machine, agent, load):
    watcher = agent()
    path = machine.mount() / "file"
    earlier = load(cgroup=machine.cgroup("init"))
    earlier.open(path).map(20)
    earlier.kill()
    process = load(cgroup=machine.pod("db", max=16, rsvd_max=16))
    process.open(path).map(20)
    process.take(1)
    assert_says(watcher.finding("mapping_over_limit"), "1 in use and 20 more")
    process.join(machine.cgroup("unlimited"))
    assert watcher.raised() == set()


def test_a_preferred_node_is_empty(machine, agent, load, hugeward):
    machine.set_pool({0: 0})
    watcher = agent()
    load(node=1).take(4)
    assert watcher.raised() == set()
    process = load(cgroup=machine.pod("cnf"), prefer=0)
    process.take(32)
    assert watcher.raised() == watcher.raised(numa_node=0) == {"numa_spill"}
    assert_says(watcher.finding("numa_spill"), "32 pages", "from node 1", "default/cnf) got 32")
    (spill,) = hugeward("why", "--json").json["spills"]
    assert_says(spill, f"pid {process.pid}", "asked for node 0", "32 pages of 2Mi from node 1")


def test_a_killed_process_leaves_its_file(machine, agent, load):
    watcher = agent("--orphan-age=1s")
    path = machine.mount() / "spdk_map_0"
    process = load()
    process.open(path).map(40).touch(32)
    load().open(path.with_name("in_use")).map(2).touch()
    assert watcher.raised() == set()
    process.kill()
    assert_says(watcher.wait_for("orphaned_pages"), "32 used, 8 promised", f"{path} keeps 40")
    path.unlink()
    watcher.wait_for_clear("orphaned_pages")


def test_a_write_gets_fewer_pages_than_it_asks_for(machine, agent):
    watcher = agent()
    machine.set_pool({0: 0, 1: 0})
    machine.pool_file("nr_hugepages", 1).write_text("4096")
    assert_says(watcher.wait_for("pool_short"), f"node 1 has only {machine.total(1)} of the 4096")
    machine.set_pool({1: 64})
    watcher.wait_for_clear("pool_short")


@THREE_NODES
def test_the_boot_line_gets_fewer_pages_than_it_asks_for(machine, hugeward):
    (found,) = hugeward("check", "--json", "--fail-on=warning", status=1).json["findings"]
    assert found["name"] == "pool_short"
    assert_says(found, "node 2", "1 page of 1Gi", "the boot line")


def test_the_pods_limit_predates_the_pool(machine, agent, load):
    machine.set_pool({0: 0, 1: 0})
    pod = machine.pod("late")
    pods = machine.cgroup("kubepods.slice", max=0, rsvd_max=0)
    watcher = agent()
    assert watcher.raised() == set()
    machine.set_pool({0: 64, 1: 64})
    assert_says(watcher.wait_for("limit_stale"), "limited to 0 pages", "128 allocatable")
    process = load(cgroup=pod)
    process.map(1, noreserve=True).crash()
    assert_refusal(failure(pid=process.pid), "cgroup_limit", "SIGBUS", "cgroup /kubepods.slice is")
    pods.set(max=128, rsvd_max=128)
    watcher.wait_for_clear("limit_stale")


def test_idle_hugepages_starve_a_node(machine, agent, load):
    watcher = agent()
    machine.set_pool({1: 380})
    meminfo = Path("/sys/devices/system/node/node1/meminfo").read_text().split()
    free = int(meminfo[meminfo.index("MemFree:") + 1]) << 10
    run("sysctl", "vm.drop_caches=3")
    load(prefer=1).map((free + 100 * MiB) >> 12, size="4Ki", populate=True)
    assert_says(watcher.wait_for("pool_starves_memory"), "node 1 has only", "380 pages of 2Mi")
    machine.set_pool({1: 64})
    watcher.wait_for_clear("pool_starves_memory")


def test_a_reservation_is_also_a_cap(machine, agent, load):
    kube = machine.cgroup("runtime.slice", memory_max=16 * MiB, max=8, rsvd_max=8)
    watcher = agent("--kube-reserved=hugepages-2Mi=16Mi", f"--kube-reserved-cgroup={kube}")
    assert watcher.raised() == set()
    mapping = load(cgroup=kube).take(8)
    assert_says(watcher.wait_for("reserved_cgroup_pressure"), "/runtime.slice", "cap of 8 pages")
    mapping.load.kill()
    watcher.wait_for_clear("reserved_cgroup_pressure")

    run("hugeload", "map 16384 size=4Ki", "touch 0", cgroup=kube, status=-9)
    assert_says(watcher.wait_for("reserved_cgroup_pressure"), "1 OOM kill", "limit of 16Mi")


@pytest.mark.kernel("newest")
def test_memory_max_is_the_cause_of_a_sigbus(machine, agent, load):
    run("mount", "-o", "remount,memory_hugetlb_accounting", "/sys/fs/cgroup")
    machine.defer(run, "mount", "--options-mode=ignore", "-o", "remount", "/sys/fs/cgroup")
    agent()
    service = machine.cgroup("system.slice/db.service", memory_max=32 * MiB)
    process = load(cgroup=service)
    with pytest.raises(BusError):
        process.take(32)
    assert_refusal(failure(pid=process.pid), "memory_limit", "SIGBUS", "memory.max of 32Mi")


@pytest.mark.kernel("6.12")
def test_a_fault_spins_under_memory_max(machine, agent, load):
    run("mount", "-o", "remount,memory_hugetlb_accounting", "/sys/fs/cgroup")
    machine.defer(run, "mount", "--options-mode=ignore", "-o", "remount", "/sys/fs/cgroup")
    watcher, trace = agent(), Trace(machine, "--json", "--kind=failure").ready()
    service = machine.cgroup("system.slice/db.service", memory_max=32 * MiB)
    process = load(cgroup=service)
    process.map(32, populate=True).unmap()
    assert_says(failure(pid=process.pid), "without being told")
    process = load(cgroup=service)
    process.send("touch", process.map(32).number)
    assert_says(watcher.wait_for("fault_stalled"), f"pid {process.pid}, db.service", "of its 32Mi")
    record = failure(pid=process.pid)
    assert_refusal(record, "memory_limit", "none", str(service), "memory.max of 32Mi")
    assert record["count"] > 1
    service.set(memory_max=128 * MiB)
    process.reply()
    watcher.wait_for_clear("fault_stalled")
    assert_trace_agrees(trace)
