"""What the tests of enforcement share."""

import errno
from pathlib import Path

import pytest

SERVICE = "/system.slice/ovs-vswitchd.service"
HOLD = ("--enforce=hold", f"--hold-for={SERVICE}")
# An agent starts twice as fast without BPF.
NO_BPF = "--disable-probe=all"


def limits(cgroup, size="2Mi"):
    return cgroup.pages("rsvd_max", size), cgroup.pages("max", size)


def actions(agent, action):
    return agent.metrics().value("enforcement_actions_total", action=action)


def wait_for_actions(agent, action, count):
    """A scrape shows what the enforcer did when it last ran, which follows a change shortly."""
    agent.wait_until(lambda: actions(agent, action) >= count, f"{action} was counted")
    assert actions(agent, action) == count


def holders():
    """The processes that hold pages."""
    procs = [Path("/sys/fs/cgroup", top, "hugeward.hold/cgroup.procs") for top in ("", "hugetlb")]
    return [int(pid) for path in procs if path.exists() for pid in path.read_text().split()]


def refused(call, *arguments, **options):
    with pytest.raises(OSError) as refusal:
        call(*arguments, **options)
    return refusal.value.errno == errno.ENOMEM
