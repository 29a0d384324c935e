"""`hugeward trace` in the background."""

import json
import signal


class Trace:
    """It prints to a file unless it is given `stdout`."""

    def __init__(self, machine, *flags, stdout=None):
        self._path = machine.scratch / f"trace-{len(machine.processes)}"
        with self._path.open("w") as output:
            self.process = machine.spawn("hugeward", "trace", *flags, stdout=stdout or output)

    def ready(self):
        self.process.wait_for_log("Tracing")
        return self

    @property
    def text(self):
        return self._path.read_text()

    def interrupt(self):
        self.process.signal(signal.SIGINT)
        assert self.process.wait() == 0, self.process.log
        return self

    def events(self):
        """Ends it, and returns the events and the summary."""
        *events, summary = map(json.loads, self.interrupt().text.splitlines())
        assert summary["event"] == "summary"
        return events, summary
