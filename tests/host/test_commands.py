"""status, check, why and textfile."""

import json
import os
import pty
import signal
import stat
import subprocess

import pytest

from fake_host import PATIENCE, RESERVATION, assert_promtool_accepts


def names(done):
    return [finding["name"] for finding in json.loads(done.stdout)["findings"]]


def on_terminal(host, *arguments, **variables):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "LC_ALL": "C.UTF-8", "NO_COLOR": ""} | variables
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb", buffering=0) as terminal:
        assert host.spawn(*arguments, stdout=terminal, env=environment).wait(PATIENCE) == 0
        terminal.write(b"\0")
        return b"".join(iter(lambda: screen.read(1), b"\0")).decode()


def test_check_exits_by_severity(host):
    assert host.hugeward("check", RESERVATION).stdout.startswith("WARNING: degraded\n")
    host.hugeward("check", RESERVATION, "--fail-on=warning", status=1)
    host.take("kubepods/job", 0, 200)
    text = host.hugeward("check", RESERVATION, status=1).stdout
    assert text.startswith("CRITICAL: reservation_shortfall (node 0, 2Mi) and ")
    assert "no sysfs" in host.hugeward("check", "--path.sysfs=/nonexistent", status=2).stderr
    assert "--path.rootfs" in host.hugeward("check", "--path.rootfs=/nonexistent", status=2).stderr


def test_check_tells_a_dead_agent_from_one_that_was_stopped(host):
    def subjects():
        return [each["subject"] for each in
                json.loads(host.hugeward("check", "--json").stdout)["findings"]]

    agent = host.agent()
    agent.metrics()
    agent.kill()
    assert "the agent" in subjects()
    agent = host.agent()
    agent.metrics()
    assert "the agent" not in subjects()
    agent.stop()
    assert "the agent" not in subjects()


def test_a_pods_cgroup_that_does_not_exist_is_never_ok(host):
    host.take("machine.slice", 0, 0)
    missing = "/machines.slice does not exist"
    assert missing in host.hugeward("check", "--pods-cgroup=/machines.slice").stdout
    assert "does not exist" not in host.hugeward("check", "--pods-cgroup=/machine.slice").stdout
    host.agent("--pods-cgroup=/machines.slice").wait_for_log(f"raised degraded.*{missing}")


def test_a_limit_of_zero_on_the_owners_is_found(host):
    host.take("system.slice", 0, 0)
    host.write("sys/fs/cgroup/system.slice/hugetlb.2MB.rsvd.max", 0)
    done = host.hugeward("check", "--json", RESERVATION, "--system-reserved-cgroup=/system.slice")
    assert "reserved_cgroup_pressure" in names(done)


def test_the_agent_is_asked_unless_reservations_are_on_the_command_line(host):
    host.take("kubepods/job", 0, 200)
    host.configure("reserved-memory = 0:hugepages-2Mi=2Mi")
    host.agent(RESERVATION)
    assert names(host.hugeward("check", "--json", status=1))[0] == "reservation_shortfall"
    assert names(host.hugeward("check", "--json", "--no-kubelet")) == ["degraded"]


def test_status_gives_bytes_in_json(host):
    host.take("kubepods/job", 0, 200)
    status = json.loads(host.hugeward("status", "--json", RESERVATION).stdout)
    node = status["pools"][0]["nodes"][0]
    assert (node["used"]["pods"], node["free"], node["reserved"]) == (400 << 20, 112 << 20, 1 << 28)
    assert status["workloads"][0]["used_by_node"] == {"0": 400 << 20}


def test_colour_is_for_terminals_only(host):
    host.take("kubepods/job", 0, 200)
    assert "\x1b[34m█" in on_terminal(host, "status")
    assert on_terminal(host, "status", LC_ALL="C").isascii()
    for text in (on_terminal(host, "status", NO_COLOR="1"), host.hugeward("status").stdout):
        assert "PPP" in text and "\x1b" not in text


def test_watch_follows_the_machine_until_interrupted(host):
    watcher = host.spawn("status", "--watch", "--json", stdout=subprocess.PIPE)
    frees = (json.loads(line)["pools"][0]["free"] for line in watcher.stdout)
    assert next(frees) == 1 << 30
    host.take("job", 1, 256)
    assert 1 << 29 in frees
    watcher.send_signal(signal.SIGINT)
    assert watcher.wait(PATIENCE) == 0


def test_why_remembers_findings_and_admits_that_it_sees_no_failures(host):
    host.take("kubepods/job", 0, 200)
    host.agent(RESERVATION).metrics()
    host.take("kubepods/job", 0, 1)
    text = host.hugeward("why", status=2).stdout
    assert text.index("raised reservation_shortfall") < text.index("cleared reservation_shortfall")
    assert "cannot tell whether the kernel refused anything" in text


def test_textfile_replaces_the_file_whole(host):
    target = host.write("collector/hugeward.prom", "old")
    with target.open() as reader:
        host.hugeward("textfile", target, umask=0o077)
        assert reader.read() == "old\n"
    assert_promtool_accepts(target.read_text())
    assert target.read_text() == host.hugeward("textfile").stdout
    assert stat.S_IMODE(target.stat().st_mode) == 0o644
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize("name, complaint", [("sys", "not a regular file"),
                                             ("gone/hugeward.prom", "No such file")])
def test_textfile_says_why_it_cannot_write(host, name, complaint):
    assert complaint in host.hugeward("textfile", host.top / name, status=2).stderr
