"""Running programs, and waiting for what they do."""

import contextlib
import http.client
import os
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

# Seconds. Only a failing test waits so long, and an emulated machine on a busy host is slow.
PATIENCE = int(os.environ.get("HUGEWARD_PATIENCE", 180))


def wait_until(condition, what=None, timeout=PATIENCE):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s in vain for {what or 'the condition'}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def http_get(port, path, host="127.0.0.1"):
    """The body of a 200 response. None for any other, and while nobody listens."""
    connection = http.client.HTTPConnection(host, port, timeout=PATIENCE)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.read().decode() if response.status == 200 else None
    except ConnectionRefusedError:
        return None
    finally:
        connection.close()


def _options(cgroup=None, env=None, **others):
    return {"env": os.environ | (env or {}), "preexec_fn": cgroup and cgroup.enter, **others}


def run(*command, status=0, **options):
    """Runs a program to its end. It must exit with `status`, unless that is None.

    Takes cgroup=, env= (additions) and the options of subprocess.run.
    """
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          errors="surrogateescape", timeout=PATIENCE, **_options(**options))
    assert status in (None, done.returncode), (
        f"{' '.join(done.args)} exited with {done.returncode}\n{done.stdout}{done.stderr}")
    return done


class Process:
    """A program in the background. The machine's clean-up kills it if it is still running.

    Takes cgroup=, env= (additions) and the options of subprocess.Popen.
    """

    def __init__(self, machine, *command, **options):
        self.name = Path(command[0]).name
        descriptor, self._log = tempfile.mkstemp(dir=machine.scratch, prefix=self.name)
        streams = {"stdin": subprocess.DEVNULL, "stdout": descriptor, "stderr": descriptor}
        self.popen = subprocess.Popen([str(word) for word in command], start_new_session=True,
                                      **_options(**streams | options))
        os.close(descriptor)
        self.pid = self.popen.pid
        machine.processes.append(self)
        machine.defer(self.kill)

    @property
    def log(self):
        """Both of its output streams so far."""
        return Path(self._log).read_text(errors="surrogateescape")

    @property
    def running(self):
        return self.popen.poll() is None

    def descriptors(self):
        """The fdinfo text of each file that it has open."""
        texts = []
        for path in Path(f"/proc/{self.pid}/fdinfo").glob("*"):
            with contextlib.suppress(FileNotFoundError):
                texts.append(path.read_text())
        return texts

    def signal(self, number):
        self.popen.send_signal(number)

    def wait(self):
        """Its exit status, or minus the signal that ended it."""
        return self.popen.wait(PATIENCE)

    def wait_until(self, condition, what):
        """As wait_until(), but fails as soon as the program has ended."""
        def met():
            running = self.running
            value = condition()
            assert value or running, (
                f"{self.name} ended with {self.popen.returncode} before {what}\n{self.log}")
            return value
        return wait_until(met, what)

    def wait_for_log(self, text):
        self.wait_until(lambda: text in self.log, f'"{text}" in the log')

    def stop(self):
        self.signal(signal.SIGTERM)
        return self.wait()

    def kill(self):
        """Ends it and its process group."""
        if self.running:
            os.killpg(self.pid, signal.SIGKILL)
        self.wait()
