"""--enforce=hold and hugeward release."""

import os
import signal

import pytest

from harness import Cgroup
from harness.diagnosis import assert_says, failure, reserve
from harness.enforcement import HOLD, NO_BPF, SERVICE, actions, holders, refused, wait_for_actions


def wait_for_use(machine, agent, *pages):
    agent.wait_until(lambda: (machine.used(0), machine.used(1)) == pages, f"{pages} were used")


def held(agent, node, size="2Mi"):
    return agent.metrics().pages("used_bytes", size, numa_node=node, group="held")


@pytest.mark.kernel("6.1")
def test_a_pod_spills_and_ovs_starts(machine, agent, load, ovs, hugeward):
    own_pod = machine.pod("hugeward", rsvd_max=0, max=0)
    enforcer = agent(*HOLD, reserve(32, 16), cgroup=own_pod)
    switch = ovs((32, 16))
    wait_for_use(machine, enforcer, 32, 16)
    assert (held(enforcer, 0), held(enforcer, 1)) == (32, 16)
    assert "held" in hugeward("status").stdout and "hugeward-hold" in hugeward("who").stdout
    metrics = enforcer.metrics()
    assert metrics.value("spills_total") == metrics.value("failures_total") == 0
    assert metrics.pages("hold_target_bytes", numa_node=0) == 32 and enforcer.raised() == set()

    assert load(cgroup=machine.pod("job"), node=0).take(56).nodes() == [0] * 32 + [1] * 24
    # The automatic release needs no help from the agent.
    enforcer.signal(signal.SIGSTOP)
    machine.defer(enforcer.signal, signal.SIGCONT)
    assert switch.start(), switch.switch.log
    enforcer.signal(signal.SIGCONT)
    enforcer.wait_for_log(f"let go of 96Mi, because {SERVICE} is running")

    switch.stop()
    enforcer.wait_until(lambda: (held(enforcer, 0), held(enforcer, 1)) == (32, 16), "it held again")
    hugeward("release", "--grace=1h")
    assert (machine.used(0), machine.used(1)) == (32, 24)
    # By hand, outside the service's cgroup.
    switch.cgroup = machine.cgroup("user.slice")
    assert switch.start(), switch.switch.log
    wait_for_actions(enforcer, "hold_released", 2)
    assert not holders()


def test_promises_come_before_the_hold(machine, agent, load):
    bound = load(cgroup=machine.pod("bound"), bind=0)
    earlier = bound.map(48)
    enforcer = agent(*HOLD, reserve(32, 0))
    wait_for_use(machine, enforcer, 16, 0)
    earlier.touch().unmap()
    wait_for_use(machine, enforcer, 32, 0)

    assert refused(bound.map, 33)
    later = [bound.map(20), bound.map(20)]
    wait_for_use(machine, enforcer, 24, 0)
    load(cgroup=machine.pod("free"), node=0).take(10)
    wait_for_use(machine, enforcer, 24, 0)
    for mapping in later:
        mapping.touch()
    enforcer.wait_until(lambda: held(enforcer, 0) == 14, "it had all that was left")


def test_a_process_that_binds_after_mmap_is_told_of_the_hold(machine, agent, load):
    """It would have taken reserved pages. The manual says that it dies instead."""
    load(cgroup=machine.pod("first"), bind=0).take(32)
    enforcer = agent(*HOLD, reserve(32, 0))
    wait_for_use(machine, enforcer, 64, 0)
    late = load(cgroup=machine.pod("vm"))
    late.map(8, noreserve=True).mbind("bind", 0).crash()
    assert_says(failure(pid=late.pid), "hugeward's hold has 32")


def test_the_hold_without_bpf_follows_resizes_and_grace(machine, agent, load, hugeward):
    segment_owner = load(bind=0)
    segment = segment_owner.shmget(40)
    enforcer = agent(*HOLD, NO_BPF, reserve(32, 0))
    wait_for_use(machine, enforcer, 24, 0)
    segment_owner.call("shmrm", segment)
    wait_for_use(machine, enforcer, 32, 0)

    machine.pool_file("nr_hugepages", 0).write_text("40")
    enforcer.wait_for_log("because the pool was resized")
    enforcer.wait_until(lambda: enforcer.log.count("from 0 to 32 pages") == 1, "it held again")
    assert (machine.total(0), machine.surplus(0)) == (40, 0)

    hugeward("release", "--grace=2s")
    enforcer.wait_until(lambda: enforcer.log.count("from 0 to 32 pages") == 2, "the grace ended")
    os.kill(*holders(), signal.SIGKILL)
    enforcer.wait_until(lambda: enforcer.log.count("from 0 to 32 pages") == 3, "it was replaced")

    # Below the reservation, so the settings are invalid from now on.
    machine.pool_file("nr_hugepages", 0).write_text("8")
    enforcer.wait_until(lambda: (machine.total(0), machine.surplus(0)) == (8, 0), "the pool shrank")
    load(cgroup=machine.cgroup(SERVICE))
    wait_for_use(machine, enforcer, 0, 0)


def test_the_hold_ends_with_the_agent(machine, agent, wait_until):
    enforcer = agent(*HOLD, NO_BPF, reserve(32, 32))
    wait_for_use(machine, enforcer, 32, 32)
    os.kill(*holders(), signal.SIGSTOP)
    enforcer.signal(signal.SIGKILL)
    enforcer.wait()
    wait_until(lambda: machine.used() == 0 and not holders(), "the hold to end")

    heir = agent(*HOLD, NO_BPF, reserve(32, 32))
    wait_for_use(machine, heir, 32, 32)
    heir.stop()
    assert machine.used() == 0 and not Cgroup("hugeward.hold").path.exists()


def test_a_dry_run_holds_nothing(machine, agent, load, hugeward):
    enforcer = agent(*HOLD, NO_BPF, "--dry-run", reserve(32, 0))
    enforcer.wait_for_log("would set the hold on node 0 from 0 to 32 pages")
    assert enforcer.metrics().pages("hold_target_bytes") == 32
    assert machine.used() == 0 and not Cgroup("hugeward.hold").path.exists()
    load(cgroup=machine.cgroup(SERVICE))
    enforcer.wait_for_log("would let go of 64Mi")
    wait_for_actions(enforcer, "hold_released", 1)
    assert actions(enforcer, "hold_set") == 1


@pytest.mark.shape(cgroup="v1")
def test_services_are_seen_under_cgroup_v1(machine, agent, load):
    enforcer = agent(*HOLD, NO_BPF, reserve(32, 0))
    wait_for_use(machine, enforcer, 32, 0)
    service = load(cgroup=machine.cgroup(f"{SERVICE}/worker"))
    wait_for_use(machine, enforcer, 0, 0)
    service.kill()
    wait_for_use(machine, enforcer, 32, 0)


@pytest.mark.shape(nodes="3G,3G", pools="1Gi=1,1")
def test_gigantic_pages_are_held_while_scrapes_go_on(machine, agent, hugeward):
    enforcer = agent(*HOLD, NO_BPF, "--reserved-memory=0:hugepages-1Gi=1Gi")
    machine.cgroup("kubepods")
    enforcer.wait_until(holders, "the holder started")
    # Stopped in the middle of its work, it is as slow as can be.
    [holder] = holders()
    os.kill(holder, signal.SIGSTOP)
    assert enforcer.metrics().pages("hold_target_bytes", "1Gi") == 1
    os.kill(holder, signal.SIGCONT)
    enforcer.wait_for_log("from 0 to 1 page")
    assert (held(enforcer, 0, "1Gi"), machine.free(1, "1Gi")) == (1, 1)
    hugeward("release")
    assert machine.free(0, "1Gi") == 1
