"""A start, of the agent or of `trace`, which may cost no more than bpftrace's."""

from harness import Agent, Machine
from meter import agent_start_cost, row, spent, start_bpftrace, undisturbed


@undisturbed()
def attach_cost(start):
    """The highest count of three starts. One more comes first, to fill the page cache."""
    costs = []
    for _ in range(4):
        process = start()
        costs.append(spent(process))
        # bpftrace misses a SIGTERM that comes just after it has attached.
        process.kill()
    return max(costs[1:])


def start_trace(machine, *flags):
    process = machine.spawn("hugeward", "trace", *flags)
    process.wait_for_log("Tracing")
    return process


with Machine() as machine:
    bpftrace = attach_cost(lambda: start_bpftrace(machine))
    agent_start_cost(machine)
    row("start to first scrape", agent_start_cost(machine), bpftrace, share=1)
    for flags in ([], ["--kind=free"], ["--cgroup=/"]):
        row(f"`{' '.join(['trace', *flags])}` attached",
            attach_cost(lambda: start_trace(machine, *flags)), bpftrace, share=1)

    Agent(machine)
    row("`trace` attached beside the agent", attach_cost(lambda: start_trace(machine)),
        attach_cost(lambda: start_bpftrace(machine)), share=1)
