"""The agent is stopped, continued and killed under a random load, and floods fill its buffers.

HUGEWARD_ROUNDS makes the run longer, and HUGEWARD_SEED chooses another.
"""

import os
import random
import signal
from pathlib import Path

import pytest

from harness.agreement import FLAGS, assert_agree
from harness.churn import Churn

ROUNDS = int(os.environ.get("HUGEWARD_ROUNDS", 6))
SEED = int(os.environ.get("HUGEWARD_SEED", 7))


def counters(agent):
    metrics = agent.metrics()
    return {(name, *sorted(labels.items())): value
            for name in ("allocations_total", "failures_total", "spills_total", "events_lost_total")
            for labels, value in metrics.series(name)}


def heap_kibibytes(agent):
    status = Path(f"/proc/{agent.pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0])


def flood_with_failures(machine, load, cgroups):
    """Three different refusals in each of many short-lived cgroups."""
    process, home = load(), machine.cgroup("kubepods/home")
    for number in range(cgroups):
        path = home.parent.path / f"flood{number}"
        path.mkdir()
        process.call("join", path)
        assert [process.repeat(1, "map", pages) for pages in (1000, 1001, 1002)] == [1, 1, 1]
        process.join(home)
        path.rmdir()
    process.kill()


@pytest.mark.timeout(600 + 60 * ROUNDS)
def test_counts_survive_whatever_happens_to_the_agent(machine, agent):
    chance = random.Random(SEED)
    churn = Churn(machine, SEED)
    running, before = agent(*FLAGS), {}
    for fate in chance.sample((["run", "stop", "kill"] * ROUNDS)[:ROUNDS], ROUNDS):
        if fate == "stop":
            running.signal(signal.SIGSTOP)
        for _ in range(15):
            churn.step()
        if fate == "kill":
            running.kill()
            running, before = agent(*FLAGS), {}
        for _ in range(15):
            churn.step()
        running.signal(signal.SIGCONT)

        assert_agree(machine, running)
        now = counters(running)
        assert all(now[series] >= value for series, value in before.items())
        before = now
    churn.finish()
    assert_agree(machine, running)


@pytest.mark.kernel("6.1")
@pytest.mark.timeout(600 + 60 * ROUNDS)
def test_floods_are_counted_and_leave_nothing_behind(machine, load, agent):
    machine.cgroup("kubepods/home")
    running = agent(*FLAGS)
    series = None
    heaps, floods, flood = [], max(5, ROUNDS // 2), 400
    for _ in range(floods):
        running.signal(signal.SIGSTOP)
        flood_with_failures(machine, load, flood)
        running.signal(signal.SIGCONT)
        # The first flood brings the counters of refused workloads to their limit.
        lines = running.metrics().text.count("\n")
        series = series or lines
        assert lines <= series < 700
        heaps.append(heap_kibibytes(running))

    metrics = running.metrics()
    assert metrics.value("failures_total", group="pods") == floods * flood * 3
    assert metrics.value("events_lost_total") > 0
    print(f"the heap after each flood, in KiB: {heaps}")
    # AddressSanitizer holds freed memory back on purpose.
    if "libasan" not in Path(f"/proc/{running.pid}/maps").read_text():
        # Its tables have room for 1,000 workloads, so they are full after the third flood.
        assert heaps[-1] - heaps[3] < 512
