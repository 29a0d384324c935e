"""Downloads and unpacks packages of any Debian suite, and leaves this machine's apt as it is."""

import fcntl
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from .project import Error

# The suites of a release that still gets its fixes from the security archive.
BOOKWORM = ("bookworm", "bookworm-security")

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


class Archive:
    """An apt with a state of its own in `folder`, for which no package is installed."""

    def __init__(self, folder: Path, suites: Iterable[str], architecture: str) -> None:
        self._folder = folder
        for part in ("lists/partial", "archives/partial", "empty"):
            (folder / part).mkdir(parents=True)
        (folder / "sources.list").write_text("".join(
            f"deb [signed-by={_KEYRING}] {_mirror(suite)} {suite} main\n" for suite in suites))
        (folder / "apt.conf").write_text(f"""
            #clear APT::Update;
            #clear APT::Architectures;
            #clear APT::Default-Release;
            APT {{ Architecture "{architecture}"; Sandbox::User "root"; }};
            Acquire {{ Languages "none"; Retries "3"; }};
            Dir::Etc {{ SourceList "{folder}/sources.list"; SourceParts "{folder}/empty"; }};
            Dir::State "{folder}";
            Dir::State::status "/dev/null";
            Dir::Cache "{folder}";
            Dir::Cache::pkgcache "pkgcache.bin";
            Debug::NoLocking "true";
        """)
        self._run("apt-get", "-qq", "--error-on=any", "update")

    def dependencies(self, package: str) -> list[str]:
        """The names of all that it may need, directly or not."""
        lines = self._run("apt-cache", "depends", "--recurse", "--important", package).splitlines()
        return [line for line in lines if line[0].isalnum()]

    def download(self, packages: Iterable[str]) -> list[Path]:
        self._run("apt-get", "-qq", "download", *packages)
        return sorted(self._folder.glob("*.deb"))

    def download_with_dependencies(self, packages: Iterable[str]) -> list[Path]:
        self._run("apt-get", "-qq", "install", "--download-only", "--no-install-recommends",
                  *packages)
        return sorted(self._folder.glob("archives/*.deb"))

    def _run(self, program: str, *arguments: str) -> str:
        done = subprocess.run([program, "-c", "apt.conf", *arguments], cwd=self._folder,
                              capture_output=True, text=True)
        if done.returncode != 0:
            raise Error(f"{program} {' '.join(arguments)} failed\n{done.stderr}")
        return done.stdout


def _mirror(suite: str) -> str:
    """Where this machine gets its own packages of that archive."""
    label = "Debian-Security" if suite.endswith("-security") else "Debian"
    mirrors = shutil.which("apt-get") and subprocess.run(
        ["apt-get", "indextargets", "--format", "$(REPO_URI)", f"Label: {label}"],
        capture_output=True, text=True).stdout.split()
    if not mirrors:
        raise Error(f'apt knows no mirror of "{label}": run apt-get update, or see '
                    "docs/contributing.md for another distribution than Debian")
    return mirrors[0]


def unpack(package: Path, folder: Path, leave_out: Iterable[str] = ()) -> None:
    """Runs none of the package's scripts. `leave_out` has patterns of paths."""
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE) as deb:
        subprocess.run(["tar", "-x", "-C", folder, "--keep-directory-symlink", "--no-same-owner",
                        *(f"--exclude={pattern}" for pattern in leave_out)],
                       stdin=deb.stdout, check=True)


def merge_usr(folder: Path) -> None:
    """Starts a tree in which /bin, /lib and /sbin lead into /usr, whichever a package names."""
    for name in ("bin", "lib", "sbin"):
        (folder / "usr" / name).mkdir(parents=True)
        (folder / name).symlink_to(f"usr/{name}")


def cached(folder: Path, fill: Callable[[Path, Path], None]) -> Path:
    """Makes `folder` once, and whole or not at all, by fill(new folder, scratch folder)."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            print(f"Fetching {folder}", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                new = Path(scratch, "new")
                new.mkdir()
                fill(new, Path(scratch, "scratch"))
                new.rename(folder)
    return folder
