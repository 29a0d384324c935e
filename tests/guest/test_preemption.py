"""Real-time tasks preempt others inside hugeward's hooks, and no page is lost.

HUGEWARD_ROUNDS makes the run longer, and HUGEWARD_SEED chooses another.
"""

import os

import pytest

from harness import Trace
from harness.agreement import FLAGS, assert_agree
from harness.churn import Churn

pytestmark = pytest.mark.kernel("6.12-rt", "newest")

SEED = int(os.environ.get("HUGEWARD_SEED", 7))
ROUNDS = int(os.environ.get("HUGEWARD_ROUNDS", 1))


def make_workers(machine, load, count):
    return [load(cgroup=machine.cgroup(f"kubepods/stress{number // 2}/{number}", max=1))
            for number in range(count)]


def stress(workers, seconds, pages, refusals):
    """Each takes so many pages and is refused so often, in turn. Every third is SCHED_FIFO."""
    for number, worker in enumerate(workers):
        worker.send("stress", seconds, pages, refusals, fifo=number % 3 == 0)


def totals(workers):
    replies = [worker.reply() for worker in workers]
    return (sum(reply[name] for reply in replies) for name in ("pages", "refusals"))


# By the clock of a busy host, one hook can last several time slices, as it never does on hardware.
@pytest.mark.shape(icount=True)
def test_every_page_is_counted_and_every_missed_refusal_is_lost(machine, load, agent):
    machine.cgroup("kubepods")
    running = agent(*FLAGS)
    trace = Trace(machine, "--json", "--kind=charge,failure").ready()
    workers = make_workers(machine, load, 12)
    stress(workers, ROUNDS, pages=6, refusals=2)
    pages, refusals = totals(workers)
    summary = trace.events()[1]
    metrics = running.metrics()
    counted = metrics.value("failures_total")
    print(f"{pages} pages, {refusals} refusals; the agent saw {counted:.0f}; {summary}")
    assert metrics.value("allocations_total") == summary["events"]["charge"] == pages
    # Misses come in small bursts, and a short run has only about a thousand refusals.
    allowed = refusals // 1000 + 9
    assert 0 <= refusals - counted <= allowed
    assert 0 <= refusals - summary["events"]["failure"] <= min(allowed, summary["events_lost"])

    # Workers that do little but get refused are often preempted in both twins at once.
    stress(workers, 1, pages=1, refusals=16)
    more_pages, more_refusals = totals(workers)
    metrics = running.metrics()
    missed = refusals + more_refusals - metrics.value("failures_total")
    print(f"a storm of {more_refusals} refusals; the agent has missed {missed:.0f}")
    assert metrics.value("allocations_total") == pages + more_pages
    assert_agree(machine, running, {})
    assert missed >= 0 and "degraded" not in running.raised()
    running.wait_until(lambda: running.metrics().value("events_lost_total") >= missed,
                       "each miss was counted as lost")


def test_a_random_load_beside_real_time_tasks_ends_exact(machine, load, agent):
    churn = Churn(machine, SEED)
    running = agent(*FLAGS)
    workers = make_workers(machine, load, 4)
    stress(workers, 5 * ROUNDS, pages=1, refusals=16)
    steps = 0
    while steps < 80 or not all(worker.has_replied() for worker in workers):
        churn.step()
        steps += 1
    assert all(totals(workers))
    assert_agree(machine, running)
    churn.finish()
    assert_agree(machine, running)
    assert "degraded" not in running.raised()
