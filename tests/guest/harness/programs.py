"""Real programs that take hugepages, as Debian ships them. Amounts are counts of 2Mi pages."""

import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

from .process import wait_until


def _settle(process, ready):
    """Returns the process once it is up or has ended."""
    wait_until(lambda: ready() or not process.running, f"{process.name} to start or fail")
    return process


def start_qemu(machine, pages, node, **options):
    """A stopped VM whose memory is bound to a NUMA node and preallocated."""
    memory = (f"memory-backend-memfd,id=ram,hugetlb=on,hugetlbsize=2M,size={2 * pages}M,"
              f"host-nodes={node},policy=bind,prealloc=on")
    qemu = machine.spawn("qemu-system-x86_64", "-machine", "none", "-nodefaults", "-display",
                         "none", "-S", "-object", memory, "-qmp", "stdio", stdin=subprocess.PIPE,
                         **options)
    machine.defer(qemu.popen.stdin.close)
    qemu.popen.stdin.write(b'{"execute": "qmp_capabilities"}\n')
    qemu.popen.stdin.flush()
    return _settle(qemu, lambda: '"return"' in qemu.log)


def start_java(machine, pages, **options):
    """A JVM whose whole heap must be hugepages. It prints its version and ends."""
    return machine.spawn("java", "-XX:+UseZGC", "-XX:+UseLargePages", f"-Xms{2 * pages}m",
                         f"-Xmx{2 * pages}m", "-version", **options)


def start_testpmd(machine, *eal_arguments, **options):
    """It ends when its standard input is closed."""
    testpmd = machine.spawn("stdbuf", "-oL", "dpdk-testpmd", "--no-pci", "--no-telemetry",
                            "--iova-mode=va", "--vdev=net_null0", "--huge-dir", machine.mount(),
                            *eal_arguments, "--", "--total-num-mbufs=2048", "--no-numa",
                            "--disable-device-start", stdin=subprocess.PIPE, **options)
    machine.defer(testpmd.popen.stdin.close)
    return _settle(testpmd, lambda: "Press enter to exit" in testpmd.log)


def start_postgres(machine, cgroup, huge_pages="try"):
    """PostgreSQL's bootstrap backend, the first step of initdb, with about 20 pages of buffers.

    It sets up shared memory as the server does, in a fraction of the time that a cluster takes to
    make. It ends when its standard input is closed.
    """
    binary = max(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
    data = Path(tempfile.mkdtemp())
    machine.defer(shutil.rmtree, data)
    for name in ("global", "base/1", "pg_wal/archive_status", "pg_xact", "pg_subtrans", "pg_notify",
                 "pg_multixact/members", "pg_multixact/offsets", "pg_dynshmem", "pg_twophase",
                 "pg_replslot", "pg_tblspc", "pg_logical/snapshots", "pg_logical/mappings",
                 "pg_snapshots", "pg_stat", "pg_serial", "pg_commit_ts"):
        (data / name).mkdir(parents=True)
    (data / "PG_VERSION").write_text(binary.parents[1].name + "\n")
    (data / "postgresql.conf").write_text(f"huge_pages={huge_pages}\nshared_buffers=32MB\n")
    nobody = pwd.getpwnam("nobody")
    for path in [data, *data.rglob("*")]:
        shutil.chown(path, nobody.pw_uid)
    postgres = machine.spawn("setpriv", f"--reuid={nobody.pw_uid}", binary, "--boot", "-F", "-X",
                             1 << 20, "-d", 1, "-D", data, stdin=subprocess.PIPE, cgroup=cgroup)
    machine.defer(postgres.popen.stdin.close)
    return _settle(postgres, lambda: "MultiXact member stop limit" in postgres.log)
