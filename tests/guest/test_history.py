"""The history of real failures."""

import json

import pytest

from harness.diagnosis import failures
from harness.enforcement import refused
from harness.machine import STATE_DIR

pytestmark = pytest.mark.kernel("6.1")


def test_a_death_outlives_the_agent_and_is_found_by_its_names(machine, load, agent, hugeward,
                                                              wait_until):
    machine.set_pool({1: 8})
    first = agent()
    load(cgroup=machine.pod("cache", "batch"), bind=1).take(4)
    mapping = load(cgroup=machine.pod("upf", "telco")).map(16)
    mapping.mbind("bind", 1)
    mapping.crash()
    wait_until(lambda: failures(verdict="fatal"), "the death")
    wait_until(lambda: '"fatal"' in (STATE_DIR / "history").read_text(), "it was stored")
    first.kill()

    assert "was killed by SIGBUS" in hugeward("why", "--pod=telco/upf", status=2).stdout
    text = hugeward("check", "--fail-on=warning", status=1).stdout
    assert "it was killed or has crashed" in text and "telco/upf" in text

    second = agent(keep_history=True)
    for flag in ("--pod=telco/upf/main", "--workload=telco/upf/main", "--since=1h"):
        assert "was killed by SIGBUS" in hugeward("why", flag).stdout
    assert "refused no hugepage to batch/cache" in hugeward("why", "--workload=batch/cache").stdout
    assert "the nearest is telco/upf" in hugeward("why", "--pod=telco/ufp", status=2).stdout
    for text in (hugeward("status").stdout, hugeward("check").stdout, second.get("/")):
        assert "1 workload refused in the last hour" in text and "#cause-node_exhausted" in text
    assert json.loads(second.get("/why.json?workload=upf"))["failures"] == failures()

    load(cgroup=machine.pod("other", "batch"), bind=0).take(1)
    keepers = hugeward("who", "--json", "--workload=batch/cache/main").json["keepers"]
    assert [keeper["pod"] for keeper in keepers] == ["cache"]
    refusal = hugeward("who", "--workload=batch/cahce", status=2).stderr
    assert "the nearest is batch/cache" in refusal


def test_requests_of_different_sizes_are_different_failures(machine, load, agent):
    agent()
    process = load(cgroup=machine.pod("jvm"))
    for pages in (200, 300, 300, 129):
        assert refused(process.map, pages)
    assert [(each["bytes"] >> 21, each["count"]) for each in failures()] == [
        (200, 1), (300, 2), (129, 1)]
    assert refused(process.shmget, 3 << 41)
    assert failures(operation="shmget")[0]["bytes"] == 1 << 60


def test_a_users_storm_leaves_a_pods_failure(machine, load, agent):
    running = agent()
    assert refused(load(cgroup=machine.pod("upf")).map, 200)
    for session in range(5):
        process = load(cgroup=machine.cgroup(f"user.slice/user-1000.slice/session-{session}.scope"))
        for pages in range(200, 270):
            assert refused(process.map, pages)
    kept = [each["pod"] for each in failures()]
    assert (kept.count("upf"), kept.count("")) == (1, 100)
    assert refused(load(cgroup=machine.pod("late")).map, 200)
    running.wait_for_log("workload=default/late")
