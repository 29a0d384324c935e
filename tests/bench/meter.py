"""Measuring in a guest whose clock counts instructions: a nanosecond of CPU time is one.

Each bench_*.py is a program that prints rows. Lines `SHAPE = {...}` and `KERNEL = "..."` there
choose its machine.
"""

import contextlib
import ctypes
import os
import re
import subprocess
import time
from pathlib import Path

from harness import Agent, free_port, http_get

BASELINE = Path(__file__).with_name("baseline.bt")


def spent(*processes):
    """The instructions that these have run so far, in the kernel too."""
    total = 0
    for process in processes:
        clock = ctypes.c_int()
        assert ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(clock)) == 0
        total += time.clock_gettime_ns(clock.value)
    return total


@contextlib.contextmanager
def undisturbed():
    """No task that wakes preempts another. The kernel would bill it for the rest of the other's
    system call, which can hide millions of a start's instructions."""
    features = Path("/sys/kernel/debug/sched/features")
    features.write_text("NO_WAKEUP_PREEMPTION")
    try:
        yield
    finally:
        features.write_text("WAKEUP_PREEMPTION")


def cost(action, *processes, settle=0.05):
    """What the processes run during action(), and in the seconds that they get to finish."""
    before = spent(*processes)
    action()
    time.sleep(settle)
    return spent(*processes) - before


@undisturbed()
def command_cost(*command):
    """The instructions of a whole command, once its files are cached."""
    for _ in range(2):
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert os.waitstatus_to_exitcode(status) in (0, 1), f"{command} failed"
    return (usage.ru_utime + usage.ru_stime) * 1e9


def _status_bytes(process, field):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024


def resident(process):
    """Includes the pages of the program and its libraries, which the kernel can share or drop."""
    return _status_bytes(process, "VmRSS")


def map_bytes(process):
    """The kernel's memory in the BPF maps that a process has open, each counted once."""
    maps = {re.search(r"map_id:\s*(\d+)", text)[1]: int(re.search(r"memlock:\s*(\d+)", text)[1])
            for text in process.descriptors() if "map_type" in text}
    return sum(maps.values())


def private(process):
    """What the machine gets back when the process ends: its anonymous memory and its BPF maps."""
    return _status_bytes(process, "RssAnon") + map_bytes(process)


def start_bpftrace(machine):
    probes = len(re.findall(r"^k(?:ret)?func:", BASELINE.read_text(), re.MULTILINE))
    process = machine.spawn("bpftrace", BASELINE)
    process.wait_until(lambda: sum("link_type" in text for text in process.descriptors()) == probes,
                       "it had attached")
    return process


def start_node_exporter(machine):
    """With only the collectors that know about hugepages."""
    port = free_port()
    process = machine.spawn("prometheus-node-exporter", f"--web.listen-address=127.0.0.1:{port}",
                            "--collector.disable-defaults", "--collector.meminfo",
                            "--collector.meminfo_numa")
    process.port = port
    process.wait_until(lambda: http_get(port, "/metrics"), "it was scraped")
    return process


def add_pods(machine, numbers):
    return [machine.pod(f"pod-{number}") for number in numbers]


def show(value, unit=""):
    if value is None:
        return ""
    if abs(value) >= 1e5:
        return f"{value / 1e6:,.{2 if value < 1e7 else 1 if value < 1e8 else 0}f} M{unit}"
    return f"{round(value):,} {unit}".strip()


def print_row(what, ours, peer="", ratio="", target="", met=None):
    verdict = {None: "", True: "met", False: "**missed**"}[met]
    print("|", " | ".join([what, ours, peer, ratio, target, verdict]), "|")


def row(what, ours, peer=None, share=None, most=None, unit=""):
    """The target is a `share` of the peer's figure, or a figure of at `most`."""
    if share is None:
        print_row(what, show(ours, unit), show(peer, unit), target=show(most, unit),
                  met=None if most is None else round(ours) <= most)
    else:
        print_row(what, show(ours, unit), show(peer, unit), f"{ours / peer:.3f}", f"{share:g}",
                  ours <= share * peer)


@undisturbed()
def agent_start_cost(machine):
    agent = Agent(machine)
    agent.metrics()
    instructions = spent(agent)
    agent.stop()
    return instructions
