"""What the agent shows of real failures, through its log, its socket and HTTP."""

import os

SHOWN_COMM = 'a"\\\\\\x0a\\x1b[2J<i>\\xff'
SHOWN_CGROUP = '/b"\\\\\\x1b[2J<i>\\xfe'


def test_why_tells_a_failure_with_its_growing_count(machine, load, agent, hugeward):
    machine.set_pool({1: 4})
    running = agent()
    assert "The kernel has refused no hugepage since" in hugeward("why").stdout
    victim = load(cgroup=machine.pod("upf", namespace="telco", mems=1, max=4, rsvd_max=4))
    mapping = victim.map(1)
    hog = load(cgroup=machine.pod("hog", namespace="batch"), bind=1)
    hog.take(4)
    victim.repeat(1, "touch", mapping.number)
    running.wait_for_log("failure node_exhausted: ")  # unasked: the event woke it
    victim.repeat(99, "touch", mapping.number)

    workloads = hugeward("status", "--json").json["workloads"]
    assert [(each["pod"], each["used_by_node"], each["limit"]) for each in workloads] == [
        ("hog", {"1": 8 << 20}, None), ("upf", {}, 8 << 20)]
    hog.kill()
    [failure] = hugeward("why", "--json", "--pod", "telco/upf").json["failures"]
    assert (failure["pid"], failure["numa_node"], failure["outcome"], failure["count"]) == (
        victim.pid, 1, "SIGBUS", 100)
    assert "batch/hog" in failure["message"]
    assert running.log.count("failure node_exhausted: ") == 1
    assert "workload=telco/upf container=main cause=node_exhausted outcome=SIGBUS numa_node=1 " \
        "size=2Mi" in running.log
    assert f"refused no hugepage to pid {hog.pid}" in hugeward("why", "--pid", hog.pid).stdout


def test_hostile_names_stay_text_in_every_output(machine, load, agent, hugeward):
    running = agent("--log.format=json")
    group = machine.cgroup(os.fsdecode(b'b"\\\x1b[2J<i>\xfe'), max=1)
    process = load(cgroup=group, comm=b'a"\\\n\x1b[2J<i>\xff')
    process.repeat(1, "touch", process.map(2).number)

    [failure] = hugeward("why", "--json").json["failures"]
    assert (failure["comm"], failure["cgroup"]) == (SHOWN_COMM, SHOWN_CGROUP)
    assert SHOWN_COMM in failure["message"]
    metrics, page = running.metrics(), running.get("/")
    assert metrics.pages("workload_used_bytes", cgroup=SHOWN_CGROUP) == 1
    assert "<i>" not in page + running.get("/why")
    texts = [hugeward(command, status=None).stdout for command in ("status", "check", "why")]
    for text in (*texts, running.log, metrics.text, page, running.get("/why")):
        assert "xfe" in text and all(line.isprintable() for line in text.split("\n"))
