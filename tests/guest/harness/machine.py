"""The guest itself. Amounts of hugepages are counts of pages."""

import contextlib
import hashlib
import os
import re
import shutil
import tempfile
from pathlib import Path

from . import cgroup as cgroups
from .cgroup import Cgroup
from .process import Process, run, wait_until
from .sizes import page_bytes

NODES = Path("/sys/devices/system/node")
RUNTIME_DIR = Path("/run/hugeward")
STATE_DIR = Path("/var/lib/hugeward")
# Larger pages come first, because they are harder to allocate again.
SIZES = ("1Gi", "32Mi", "2Mi", "64Ki") if os.uname().machine == "aarch64" else ("1Gi", "2Mi")


def in_guest():
    return Path("/run/vm/main").exists()


class Machine:
    """A context manager that undoes its changes at the end, and checks that no page is in use.

    It starts with the pools on the kernel command line, or else with 64 2Mi pages on each node.
    With `agent_stays` it leaves the files of an agent that serves several tests.
    """

    def __init__(self, agent_stays=False):
        if not in_guest():
            raise RuntimeError("this changes pools and cgroups: run it under scripts/vm")
        self.kernel = re.match(r"\d+\.\d+", os.uname().release)[0]
        self.nodes = sorted(int(folder.name[4:]) for folder in NODES.glob("node[0-9]*"))
        self.systemd = Path("/run/systemd/system").exists()
        self.scratch = Path(tempfile.mkdtemp())
        self.processes = []
        self._agent_stays = agent_stays
        self._undo = contextlib.ExitStack()

    def __enter__(self):
        if "hugepagesz=2M" not in Path("/proc/cmdline").read_text():
            self.set_pool({node: min(64, self._memory(node) // 4 // page_bytes("2Mi"))
                           for node in self.nodes})
        self.defer(self._restore, {size: self.pool(size) for size in SIZES})
        return self

    def __exit__(self, *_):
        self._undo.close()

    def defer(self, action, *arguments, **options):
        """Calls the action at the end. The last action to be deferred runs first."""
        self._undo.callback(action, *arguments, **options)

    def spawn(self, *command, **options):
        return Process(self, *command, **options)

    def pool_file(self, name, node=None, size="2Mi"):
        top = Path("/sys/kernel/mm") if node is None else NODES / f"node{node}"
        return top / f"hugepages/hugepages-{page_bytes(size) >> 10}kB/{name}"

    def pool(self, size="2Mi"):
        return {node: self.total(node, size) for node in self.nodes}

    def set_pool(self, pages, size="2Mi"):
        """Takes {node: pages}, and fails if the kernel gives fewer."""
        for node, count in pages.items():
            if (self.total(node, size), self.surplus(node, size)) != (count, 0):
                self.pool_file("nr_hugepages", node, size).write_text(str(count))
                assert self.total(node, size) >= count, f"node {node} lacks {count} {size} pages"

    def set_overcommit(self, pages):
        self.pool_file("nr_overcommit_hugepages").write_text(str(pages))

    def total(self, node=None, size="2Mi"):
        return self._count("nr_hugepages", node, size)

    def free(self, node=None, size="2Mi"):
        return self._count("free_hugepages", node, size)

    def used(self, node=None, size="2Mi"):
        return self.total(node, size) - self.free(node, size)

    def surplus(self, node=None, size="2Mi"):
        return self._count("surplus_hugepages", node, size)

    def promised(self, size="2Mi"):
        count = self._count("resv_hugepages", None, size)
        # On 6.12 the counter wraps below zero while a page stays pinned after munmap.
        return count if count < 1 << 63 else 0

    def cgroup(self, name, controllers=cgroups.CONTROLLERS, **settings):
        """Makes a cgroup and its ancestors, and applies Cgroup.set(**settings).

        With controllers=(), its pages are charged to an ancestor, as for a systemd service.
        """
        group = Cgroup(name)
        if group.name != "/":
            self.cgroup(group.parent.name, controllers).enable(*controllers)
        if not group.path.exists():
            group.create()
            self.defer(group.remove)
        group.set(**settings)
        return group

    def pod(self, name, namespace="default", container="main", **settings):
        """A container's cgroup and log files, named as by a kubelet with containerd and systemd."""
        digest = hashlib.md5(f"{namespace}/{name}".encode()).hexdigest()
        uid = "-".join(re.match("(.{8})(.{4})(.{4})(.{4})(.*)", digest).groups())
        identifier = hashlib.sha256(f"{uid}/{container}".encode()).hexdigest()
        logs = Path(f"/var/log/pods/{namespace}_{name}_{uid}")
        self.write(logs / container / "0.log", "")
        self.defer(shutil.rmtree, logs, ignore_errors=True)
        link = Path(f"/var/log/containers/{name}_{namespace}_{container}-{identifier}.log")
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(logs / container / "0.log")
        self.defer(link.unlink, missing_ok=True)
        return self.cgroup(f"kubepods.slice/kubepods-pod{uid.replace('-', '_')}.slice/"
                           f"cri-containerd-{identifier}.scope", **settings)

    def mount(self, size="2Mi", options=""):
        """A new hugetlbfs."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch, prefix="huge"))
        run("mount", "-t", "hugetlbfs", "-o", f"pagesize={page_bytes(size)},{options}", "none",
            folder)
        self.defer(run, "umount", "--lazy", folder, status=None)
        return folder

    def write(self, path, text):
        """Writes a file, and deletes it at the end."""
        path = Path(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        self.defer(path.unlink, missing_ok=True)
        return path

    def _count(self, name, node, size):
        return int(self.pool_file(name, node, size).read_text())

    def _memory(self, node):
        return int((NODES / f"node{node}/meminfo").read_text().split()[3]) << 10

    def _restore(self, pools):
        if Path("/proc/sysvipc/shm").read_text().count("\n") > 1:
            run("ipcrm", "--all=shm")
        for path in Path("/dev/hugepages").glob("*"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        if not self._agent_stays:
            shutil.rmtree(RUNTIME_DIR, ignore_errors=True)
            shutil.rmtree(STATE_DIR, ignore_errors=True)
        shutil.rmtree(self.scratch)
        if not self.systemd:
            self._reset_cgroups()
        self.set_overcommit(0)
        wait_until(lambda: not any(self.used(size=size) or self.promised(size) for size in SIZES),
                   "the pages that the test left used or promised", timeout=60)
        for size, pages in pools.items():
            self.set_pool(pages, size)

    @staticmethod
    def _reset_cgroups():
        root = Cgroup("/")
        for name in {path.name for top in root.folders for path in top.iterdir() if path.is_dir()}:
            Cgroup(name).remove()
        if cgroups.V2:
            for controller in root.read("cgroup.subtree_control").split():
                root.write("cgroup.subtree_control", f"-{controller}")
