"""The fixtures of the guest tests, and their side of scripts/test."""

import contextlib
import functools
import json
import re
import signal
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

import harness  # noqa: E402
from harness.kernel_log import KernelLog  # noqa: E402
from harness.machine import in_guest  # noqa: E402

TIMEOUT = 600


@pytest.fixture(scope="session")
def kernel_log():
    with contextlib.closing(KernelLog()) as log:
        yield log


@pytest.fixture(autouse=True)
def quiet_kernel(request, kernel_log):
    """Is set up first, so that it also covers the clean-up of the other fixtures."""
    yield
    kernel_log.assert_quiet(
        [name for mark in request.node.iter_markers("provokes") for name in mark.args])


@pytest.fixture
def machine():
    with harness.Machine() as guest:
        yield guest


@pytest.fixture
def load(machine):
    """load(cgroup=, node=, bind=, prefer=, comm=) starts a hugeload."""
    return functools.partial(harness.Load.start, machine)


@pytest.fixture
def agent(machine):
    """agent(*flags) starts `hugeward run`."""
    return functools.partial(harness.Agent, machine)


@pytest.fixture
def hugeward(machine):
    """hugeward(*arguments, status=0) runs a command."""
    return harness.hugeward


@pytest.fixture
def ovs(machine):
    """ovs(pages=(32, 32)) is a switch that is ready to start()."""
    return functools.partial(harness.Ovs, machine)


@pytest.fixture
def kubelet(machine):
    """A kubelet that is ready to start(), with its containerd."""
    return harness.Kubelet(machine)


@pytest.fixture
def prometheus(machine):
    """prometheus(agent) starts one that scrapes it."""
    return functools.partial(harness.Prometheus, machine)


@pytest.fixture
def wait_until():
    return harness.wait_until


def pytest_addoption(parser):
    parser.addoption("--describe", type=Path, help="write what each test needs to this file")
    parser.addoption("--only", type=Path, help="run the tests that this file lists")
    parser.addoption("--record", type=Path, help="add each outcome to this file at once")


def pytest_collection_modifyitems(config, items):
    if config.option.only:
        wanted = set(json.loads(config.option.only.read_text()))
        items[:] = [item for item in items if item.nodeid in wanted]


def pytest_collection_finish(session):
    if session.config.option.describe:
        session.config.option.describe.write_text(json.dumps(list(map(_describe, session.items))))
    elif not session.config.option.collectonly and not in_guest():
        pytest.exit("these tests run in a guest: use scripts/test", returncode=2)


def _describe(item):
    shape = {}
    for mark in item.iter_markers("shape"):
        shape = mark.kwargs | shape
    kernel = item.get_closest_marker("kernel")
    needs = {group for mark in item.iter_markers("needs") for group in mark.args}
    needs |= {"kubelet", "ovs", "prometheus"} & set(item.fixturenames)
    needs |= {"systemd"} if shape.get("systemd") else set()
    return {"id": item.nodeid, "shape": shape, "kernels": kernel and kernel.args,
            "sensitive": bool(item.get_closest_marker("kernel_sensitive")),
            "needs": sorted(needs), "timeout": _timeout(item)}


def _timeout(item):
    mark = item.get_closest_marker("timeout")
    return mark.args[0] if mark else TIMEOUT


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item):
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"not done after {_timeout(item)} s"))
    signal.alarm(_timeout(item))
    yield
    signal.alarm(0)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if report.failed and call.when == "call" and "machine" in item.funcargs:
        for process in item.funcargs["machine"].processes:
            if process.log:
                tail = "\n".join(process.log.splitlines()[-40:])
                report.sections.append((f"log of {process.name}", tail))
    if item.config.option.record:
        with item.config.option.record.open("a") as record:
            print(json.dumps({"id": item.nodeid, "when": call.when, "outcome": report.outcome,
                              "seconds": report.duration, "reason": _reason(report)}), file=record)


def _reason(report):
    """The lines that the failure came through, and its first words."""
    places = re.findall(r"^(\S+:\d+): in ", report.longreprtext, re.MULTILINE)
    errors = re.findall(r"^E +(.*)", report.longreprtext, re.MULTILINE)
    return f"{' '.join(places[:3])}: {' '.join(errors)[:400]}" if report.failed else ""
