"""Real-time tasks preempt others inside hugeward's hooks, and nothing is lost."""

import os

import pytest

from harness import Trace
from harness.agreement import FLAGS, assert_agree
from harness.churn import Churn

pytestmark = pytest.mark.kernel("6.12-rt", "newest")

SEED = int(os.environ.get("HUGEWARD_SEED", 7))
SECONDS = int(os.environ.get("HUGEWARD_SECONDS", 5))


def start_workers(machine, load, count, seconds):
    """Two share each cgroup's parent, and every third is SCHED_FIFO."""
    workers = [load(cgroup=machine.cgroup(f"kubepods/stress{number // 2}/{number}", max=1))
               for number in range(count)]
    for number, worker in enumerate(workers):
        worker.send("stress", seconds, fifo=number % 3 == 0)
    return workers


def totals(workers):
    replies = [worker.reply() for worker in workers]
    return (sum(reply[name] for reply in replies) for name in ("pages", "refusals"))


# By the clock of a busy host, one hook can last several time slices, as it never does on hardware.
@pytest.mark.shape(icount=True)
def test_every_page_is_counted_and_every_missed_refusal_is_lost(machine, load, agent):
    machine.cgroup("kubepods")
    running = agent(*FLAGS)
    trace = Trace(machine, "--json", "--kind=charge,failure").ready()
    pages, refusals = totals(start_workers(machine, load, 12, seconds=1))
    summary = trace.events()[1]
    metrics = running.metrics()
    counted = metrics.value("failures_total")
    print(f"{pages} pages, {refusals} refusals; the agent saw {counted:.0f}; {summary}")

    assert metrics.value("allocations_total") == summary["events"]["charge"] == pages
    assert_agree(machine, running, {})
    assert "degraded" not in running.raised()
    allowed = refusals // 1000
    assert 0 <= refusals - counted <= allowed
    assert 0 <= refusals - summary["events"]["failure"] <= min(allowed, summary["events_lost"])
    running.wait_until(lambda: running.metrics().value("events_lost_total") >= refusals - counted,
                       "each miss was counted as lost")


def test_a_random_load_beside_real_time_tasks_ends_exact(machine, load, agent):
    churn = Churn(machine, SEED)
    running = agent(*FLAGS)
    workers = start_workers(machine, load, 4, SECONDS)
    steps = 0
    while steps < 80 or not all(worker.has_replied() for worker in workers):
        churn.step()
        steps += 1
    assert all(totals(workers))
    assert_agree(machine, running)
    churn.finish()
    assert_agree(machine, running)
    assert "degraded" not in running.raised()
