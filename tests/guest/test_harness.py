"""Every other test relies on the harness doing to the kernel what it says."""

import contextlib
import errno
import os
from pathlib import Path

import pytest

from harness import BusError
from harness.kernel_log import TAINTED, KernelLog


def test_pages_come_from_where_the_policy_says(machine, load):
    assert load(node=1).take(2).nodes() == [1, 1]
    assert load(node=1, bind=0).map(2).touch(1).nodes() == [0, None]
    mapping = load(node=0).take(2)
    assert mapping.mbind("bind", 1, move=True).nodes() == [1, 1]
    mapping.load.migrate(1, 0)
    assert (machine.used(0), machine.used(1), machine.promised()) == (3, 2, 1)


def test_limits_refuse_at_mmap_and_at_touch(machine, load):
    group = machine.cgroup("a/b", rsvd_max=8, max=4, mems=1)
    process = load(cgroup=group)
    with pytest.raises(OSError) as refusal:
        process.map(9)
    assert refusal.value.errno == errno.ENOMEM
    mapping = process.map(8)
    with pytest.raises(BusError, match="page 4"):
        mapping.touch()
    assert (group.pages("current"), group.pages("max"), machine.used(1)) == (4, 4, 4)
    assert process.repeat(10, "touch", mapping.number) == 10
    mapping.crash()


def test_pages_outlive_the_process_that_took_them(machine, load):
    taker, heir = load(cgroup=machine.pod("taker"), comm=b"a b\n\xff"), load()
    assert Path(f"/proc/{taker.pid}/comm").read_bytes() == b"a b\n\xff\n"
    taker.open(machine.mount() / "file").map(1).touch()
    taker.shmat(taker.shmget(2)).touch()
    heir.adopt(taker.memfd().fallocate(5).fallocate(1, punch=True))
    mapping = taker.take(8)
    child = taker.fork()
    mapping.of(child).touch(1)
    assert machine.used() == 16
    taker.kill()
    child.kill()
    assert machine.used() == 7


@pytest.mark.kernel_sensitive
@pytest.mark.provokes("WARNING: a drill", "taint U")
def test_a_warning_and_a_taint_are_noticed():
    with contextlib.closing(KernelLog()) as log:
        Path("/dev/kmsg").write_text("WARNING: a drill\n")
        with pytest.raises(AssertionError, match="complained: WARNING: a drill\n"):
            log.assert_quiet(["another warning"])
        TAINTED.write_text("64")
        with pytest.raises(AssertionError, match="complained: taint U"):
            log.assert_quiet()
        log.assert_quiet()


@pytest.mark.kernel("5.10")
def test_an_old_kernel_has_pools_and_limits(machine, load):
    assert os.uname().release.startswith("5.10.")
    group = machine.cgroup("a", rsvd_max=4)
    assert load(cgroup=group, bind=1).take(3).nodes() == [1, 1, 1]
    assert (machine.used(1), group.pages("current"), group.pages("rsvd_max")) == (3, 3, 4)


@pytest.mark.kernel("6.1")
@pytest.mark.shape(cgroup="v1")
def test_cgroup_v1_takes_the_same_settings(machine, load):
    group = machine.cgroup("a/b", max=4, mems=1)
    assert load(cgroup=group).take(3).nodes() == [1, 1, 1]
    assert (group.pages("current"), group.pages("max"), group.pages("rsvd_max")) == (3, 4, None)
