"""What the kernel complains of: its warnings, bugs and oopses, and new taints."""

import os
import re
from pathlib import Path

TAINTED = Path("/proc/sys/kernel/tainted")
# The letter of each bit, as in the kernel's admin-guide/tainted-kernels.
_TAINTS = "PFSRMBUDAWCIOELKXTNJ"
_COMPLAINT = re.compile(r"\b(WARNING:|BUG:|kernel BUG|Oops|UBSAN:)")


class KernelLog:
    """Follows the log from now on."""

    def __init__(self):
        self._descriptor = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
        os.lseek(self._descriptor, 0, os.SEEK_END)
        self._taints = int(TAINTED.read_text())

    def close(self):
        os.close(self._descriptor)

    def assert_quiet(self, expected=()):
        """Covers the time since the last call. A complaint may contain one of `expected`."""
        lines = list(self._new_lines())
        complaints = [line for line in lines if _COMPLAINT.search(line)] + self._new_taints()
        unexpected = [text for text in complaints if not any(name in text for name in expected)]
        if unexpected:
            raise AssertionError("\n".join(
                [f"the kernel complained: {'; '.join(unexpected)}", *lines[-200:]]))

    def _new_lines(self):
        while True:
            try:
                record = os.read(self._descriptor, 8192).decode()
            except BrokenPipeError:
                continue  # Older records were overwritten. A warning among them left a taint.
            except BlockingIOError:
                return
            yield record.partition(";")[2].partition("\n")[0]

    def _new_taints(self):
        before, self._taints = self._taints, int(TAINTED.read_text())
        new = self._taints & ~before
        return [f"taint {_TAINTS[bit:bit + 1] or bit}"
                for bit in range(new.bit_length()) if new >> bit & 1]
