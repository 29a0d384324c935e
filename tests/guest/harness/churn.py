"""A seeded workload that does everything that can be done to a hugepage."""

import contextlib
import random

from .agreement import ROOTS
from .load import BusError, Load


class Churn:
    def __init__(self, machine, seed, size="2Mi"):
        self._machine = machine
        self._random = random.Random(seed)
        self._size = size
        self._nodes = [node for node in machine.nodes if machine.total(node, size)]
        self._pool = machine.pool(size)
        self._mount = machine.mount(size)
        self._roots = [machine.cgroup(root) for root in (*ROOTS.values(), "user.slice")]
        self._serial = 0
        self._cgroups = {}  # of each process
        self._mappings = []

    def step(self):
        actions = {self._start: 3, self._map: 6, self._touch: 6, self._fallocate: 2,
                   self._unmap: 2, self._fork: 1, self._migrate: 2, self._move: 1, self._end: 2,
                   self._unlink: 1, self._resize: 1, self._pin: 1}
        action, = self._random.choices(list(actions), list(actions.values()))
        if not self._cgroups or (action in (self._start, self._fork) and len(self._cgroups) > 7):
            action = self._end if self._cgroups else self._start
        # The workload is expected to run out of pages now and then.
        with contextlib.suppress(OSError, BusError):
            action()

    def finish(self):
        while self._cgroups:
            self._end()

    def _pick(self, things):
        return self._random.choice(list(things))

    def _pages(self):
        return self._random.randint(1, 4)

    def _new_cgroup(self):
        self._serial += 1
        return self._machine.cgroup(f"{self._pick(self._roots)}/job{self._serial}")

    def _file(self, load):
        if self._random.random() < 0.5:
            return load.memfd(size=self._size)
        return load.open(self._mount / f"file{self._random.randint(0, 3)}")

    def _start(self):
        cgroup = self._new_cgroup()
        policy = self._pick([{}, {"bind": self._pick(self._nodes)},
                             {"prefer": self._pick(self._nodes)}])
        self._cgroups[Load.start(self._machine, cgroup=cgroup, **policy)] = cgroup

    def _map(self):
        load, pages = self._pick(self._cgroups), self._pages()
        self._mappings.append(self._pick([
            lambda: load.map(pages, size=self._size),
            lambda: load.map(pages, size=self._size, shared=True),
            lambda: load.map(pages, size=self._size, noreserve=True),
            lambda: load.map(pages, size=self._size, populate=True),
            lambda: self._file(load).map(pages, shared=self._random.random() < 0.8),
            lambda: self._segment(load, pages),
        ])())
        self._mappings[-1].touch(self._random.randint(0, pages))

    def _segment(self, load, pages):
        segment = load.shmget(pages, size=self._size)
        mapping = load.shmat(segment, size=self._size)
        load.call("shmrm", segment)
        return mapping

    def _touch(self):
        if self._mappings:
            self._pick(self._mappings).touch()

    def _pin(self):
        if self._mappings:
            self._pick(self._mappings).splice()

    def _fallocate(self):
        self._file(self._pick(self._cgroups)).fallocate(self._pages(),
                                                        punch=self._random.random() < 0.3)

    def _unmap(self):
        if self._mappings:
            self._mappings.pop(self._random.randrange(len(self._mappings))).unmap()

    def _fork(self):
        parent = self._pick(self._cgroups)
        child = parent.fork()
        self._cgroups[child] = self._cgroups[parent]
        self._mappings += [each.of(child) for each in self._mappings if each.load is parent]

    def _migrate(self):
        self._pick(self._cgroups).call("migrate", *self._random.sample(self._nodes, 2))

    def _move(self):
        load = self._pick(self._cgroups)
        old, self._cgroups[load] = self._cgroups[load], self._new_cgroup()
        load.join(self._cgroups[load])
        self._remove_if_empty(old)

    def _end(self):
        load = self._pick(self._cgroups)
        load.kill()
        self._mappings = [mapping for mapping in self._mappings if mapping.load is not load]
        self._remove_if_empty(self._cgroups.pop(load))

    def _remove_if_empty(self, cgroup):
        if cgroup not in self._cgroups.values():
            cgroup.remove()

    def _unlink(self):
        (self._mount / f"file{self._random.randint(0, 3)}").unlink()

    def _resize(self):
        node = self._pick(self._nodes)
        pages = self._random.randint(self._pool[node] // 8, self._pool[node])
        self._machine.pool_file("nr_hugepages", node, self._size).write_text(str(pages))
        self._machine.set_overcommit(self._pick([0, 0, 4]))
