"""Drives hugeload; `hugeload --help` has the commands. Amounts are counts of pages.

A keyword argument becomes a flag (shared=True) or an option (size="1Gi") of the command. A refused
call raises OSError with its errno, and a SIGBUS raises BusError.
"""

import contextlib
import errno
import os
import re
import select
import signal
import socket
import subprocess
from pathlib import Path
from urllib.parse import quote

from .process import PATIENCE, wait_until


class BusError(Exception):
    def __init__(self, page):
        super().__init__(f"SIGBUS on page {page}")
        self.page = page


def _word(value):
    if isinstance(value, (list, tuple, set)):
        return ",".join(map(str, value))
    return quote(value if isinstance(value, bytes) else os.fsencode(str(value)), safe="/,")


class Load:
    """One hugeload process."""

    def __init__(self, machine, channel, pid, process=None):
        self.pid = pid
        self._machine = machine
        self._channel = channel
        self._channel.settimeout(PATIENCE)
        self._replies = channel.makefile("r")
        self._process = process
        self._pidfd = os.pidfd_open(pid)
        machine.defer(self._close)

    @classmethod
    def start(cls, machine, cgroup=None, node=None, bind=None, prefer=None, comm=None):
        """`node` is where it runs; `bind` and `prefer` are its memory policy."""
        ours, theirs = socket.socketpair()
        with theirs:
            process = machine.spawn("hugeload", stdin=theirs, stdout=theirs)
        load = cls(machine, ours, process.pid, process)
        if cgroup is not None:
            load.join(cgroup)
        if node is not None:
            load.pin(node)
        if bind is not None:
            load.policy("bind", bind)
        if prefer is not None:
            load.policy("preferred", prefer)
        load.call("comm", comm or "hugeload")
        return load

    def send(self, *words, **options):
        """Starts a command that may block or kill the process. reply() waits for it to end."""
        line = [_word(word) for word in words]
        line += [name if value is True else f"{name}={_word(value)}"
                 for name, value in options.items() if value is not None and value is not False]
        self._channel.sendall(" ".join(line).encode() + b"\n")

    def has_replied(self):
        return bool(select.select([self._channel], [], [], 0)[0])

    def reply(self):
        line = self._replies.readline()
        assert line, f"hugeload (pid {self.pid}) has died"
        verdict, *words = line.split()
        if verdict == "error":
            number = getattr(errno, words[0])
            raise OSError(number, f"{words[0]}: {os.strerror(number)}")
        assert verdict != "invalid", line
        fields = {name: value if name == "nodes" else int(value)
                  for name, value in (word.split("=") for word in words)}
        if verdict == "sigbus":
            raise BusError(fields["page"])
        return fields

    def call(self, *words, **options):
        self.send(*words, **options)
        return self.reply()

    def join(self, cgroup):
        for folder in cgroup.folders:
            self.call("join", folder)

    def pin(self, node):
        self.call("pin", node)

    def policy(self, mode, *nodes):
        self.call("policy", mode, *nodes)

    def migrate(self, source, target):
        self.call("migrate", source, target)  # Some ordinary pages may stay behind.

    def map(self, pages, **options):
        """Takes size=, shared=, noreserve= and populate=."""
        return Mapping(self, self.call("map", pages, **options))

    def take(self, pages, **options):
        """Maps and touches."""
        return self.map(pages, **options).touch()

    def open(self, path):
        return File(self, self.call("open", path)["fd"])

    def memfd(self, **options):
        return File(self, self.call("memfd", **options)["fd"])

    def adopt(self, file):
        """Receives another process's open file."""
        return File(self, self.call("adopt", file.load.pid, file.fd)["fd"])

    def shmget(self, pages, **options):
        return self.call("shmget", pages, **options)["id"]

    def shmat(self, segment, **options):
        return Mapping(self, self.call("shmat", segment, **options))

    def repeat(self, times, *words, **options):
        """Runs a command as fast as it can, and returns how often it failed."""
        return self.call("repeat", times, *words, **options)["failed"]

    def jam(self, hold=True, pages=1 << 16):
        """Makes it keep its mmap lock: until unjam(), or without `hold` until it has had the CPU
        for long enough to fill so many 4Ki pages."""
        self.send("jam", pages, hold=hold)
        waiting_in = Path(f"/proc/{self.pid}/task/{self.pid}/wchan")
        wait_until(lambda: re.search("rwsem|munmap|mmap|rwbase", waiting_in.read_text()),
                   "it waited for its own mmap lock")

    def unjam(self):
        for thread in Path(f"/proc/{self.pid}/task").glob("*"):
            with contextlib.suppress(ProcessLookupError):
                os.sched_setscheduler(int(thread.name), os.SCHED_OTHER, os.sched_param(0))
        self.reply()

    def fork(self):
        """Returns the child. mapping.of(child) and file.of(child) give what it inherited."""
        path = self._machine.scratch / f"fork-{self.pid}"
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(path))
            listener.listen()
            pid = self.call("fork", path)["pid"]
            child = Load(self._machine, listener.accept()[0], pid)
        path.unlink()
        child.reply()
        return child

    def wait(self):
        """Waits for it to exit. Returns its status like Process.wait(), or None if it is a fork."""
        if not select.select([self._pidfd], [], [], PATIENCE)[0]:
            raise subprocess.TimeoutExpired("hugeload", PATIENCE)
        return self._process and self._process.wait()

    def kill(self):
        """Kills the process, and returns when its pages are free."""
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._pidfd, signal.SIGKILL)
        self.wait()

    def _close(self):
        self.kill()
        self._replies.close()
        self._channel.close()
        os.close(self._pidfd)


class Mapping:
    """A mapping. Each method takes first= and count=, to act on only some of its pages."""

    def __init__(self, load, reply):
        self.load = load
        self.number = reply["mapping"]
        self.address = reply["address"]

    def of(self, child):
        return Mapping(child, {"mapping": self.number, "address": self.address})

    def touch(self, count=None, **options):
        """Writes to each page, or with read=True reads it."""
        return self._do("touch", count=count, **options)

    def crash(self, **options):
        """Touches the pages with no SIGBUS handler, and waits for the process to die."""
        self.load.send("touch", self.number, fatal=True, **options)
        assert self.load.wait() in (-signal.SIGBUS, None)

    def populate(self, **options):
        return self._do("populate", **options)

    def mbind(self, mode, *nodes, **options):
        """Sets the mapping's memory policy. With move=True, its existing pages are moved."""
        return self._do("mbind", mode, *nodes, **options)

    def copy(self, **options):
        """Fills the pages as a userfaultfd pager does."""
        return self._do("copy", **options)

    def splice(self, **options):
        """Pins the pages in a pipe until the process ends."""
        return self._do("splice", **options)

    def unmap(self, **options):
        self._do("unmap", **options)

    def nodes(self, **options):
        """The node of each page; None where this process has not touched it."""
        words = self.load.call("nodes", self.number, **options)["nodes"].split(",")
        return [None if word == "-" else int(word) for word in words]

    def _do(self, verb, *words, **options):
        self.load.call(verb, self.number, *words, **options)
        return self


class File:
    def __init__(self, load, fd):
        self.load = load
        self.fd = fd

    def of(self, child):
        return File(child, self.fd)

    def map(self, pages, shared=True, **options):
        return self.load.map(pages, fd=self.fd, shared=shared, **options)

    def truncate(self, pages):
        self.load.call("truncate", self.fd, pages)
        return self

    def fallocate(self, pages, **options):
        """Takes first= and punch=True."""
        self.load.call("fallocate", self.fd, pages, **options)
        return self

    def close(self):
        self.load.call("close", self.fd)
