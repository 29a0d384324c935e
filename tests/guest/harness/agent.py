"""hugeward itself: its commands, the agent and its metrics."""

import json
import re
import shutil

from .machine import RUNTIME_DIR, STATE_DIR
from .process import Process, free_port, http_get, run
from .sizes import page_bytes

_SAMPLE = re.compile(r"^(\w+)(?:\{(.*)\})? (\S+)$", re.MULTILINE)
_LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')
_SANITIZER = re.compile(r"ERROR: \w+Sanitizer|runtime error:")


def hugeward(*arguments, status=0, **options):
    """Runs a command like run(). With --json, the result's .json is the parsed output."""
    done = run("hugeward", *arguments, status=status, **options)
    assert done.returncode >= 0 and not _SANITIZER.search(done.stderr), done.stderr
    if "--json" in arguments and arguments[0] == "trace":
        done.json = [json.loads(line) for line in done.stdout.splitlines()]
    elif "--json" in arguments and done.stdout:
        done.json = json.loads(done.stdout)
    return done


class Metrics:
    """One scrape. Give metric names without "hugeward_". A label that you omit matches anything."""

    def __init__(self, text):
        self.text = text
        self._samples = _SAMPLE.findall(text)

    def series(self, name, /, **labels):
        """Returns the matching series as a list of (labels, value)."""
        wanted = {(label, str(value)) for label, value in labels.items()}
        found = [({label: _unescape(value) for label, value in _LABEL.findall(text)}, float(number))
                 for metric, text, number in self._samples if metric == f"hugeward_{name}"]
        return [(have, value) for have, value in found if wanted <= have.items()]

    def value(self, name, /, **labels):
        """The sum of the matching series. Fails if none matches."""
        found = self.series(name, **labels)
        assert found, f"no {name}{labels} among {self.series(name)}"
        return sum(value for _, value in found)

    def pages(self, name, /, size="2Mi", **labels):
        return self.value(name, size=size, **labels) / page_bytes(size)


def _unescape(text):
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], text)


class Agent(Process):
    """`hugeward run`, ready to be scraped. The test fails if it exits by itself."""

    def __init__(self, machine, *flags, ready=True, port=None, keep_history=False, **options):
        if not keep_history:
            shutil.rmtree(STATE_DIR, ignore_errors=True)
        self.port = port or free_port()
        self._ended_on_purpose = False
        super().__init__(machine, "hugeward", "run", f"--web.listen-address=127.0.0.1:{self.port}",
                         "--runtime-dir", RUNTIME_DIR, *flags, **options)
        machine.defer(self.stop)
        if ready:
            self.wait_until(lambda: self.get("/healthz") is not None, "it was healthy")

    def get(self, path):
        return http_get(self.port, path)

    def metrics(self):
        text = self.get("/metrics")
        assert text is not None, f"the scrape failed\n{self.log}"
        return Metrics(text)

    def raised(self, **labels):
        """The names of the findings in a scrape. Takes severity=."""
        return {have["name"] for have, value in self.metrics().series("finding", **labels) if value}

    def findings(self):
        return hugeward("status", "--json").json["findings"]

    def finding(self, name):
        """The first finding of that name, with its severity, message and advice, or None."""
        return next((finding for finding in self.findings() if finding["name"] == name), None)

    def wait_for(self, name):
        self.wait_until(lambda: name in self.raised(), f"{name} was raised")
        return self.finding(name)

    def wait_for_clear(self, name):
        self.wait_until(lambda: name not in self.raised(), f"{name} was cleared")

    def wait(self):
        status = super().wait()
        self._ended_on_purpose = True
        assert not _SANITIZER.search(self.log), self.log
        return status

    def stop(self):
        if not self._ended_on_purpose:
            assert self.running, f"the agent ended with {self.popen.returncode}\n{self.log}"
            status = super().stop()
            assert status == 0, f"SIGTERM ended the agent with {status}\n{self.log}"
