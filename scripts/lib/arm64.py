"""What an arm64 guest needs: its programs, hugeward built for them, and a machine."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from . import debian, project
from .shape import Shape

_TARGET = "aarch64-linux-gnu"
_GCC_TARGET = "aarch64-conda-linux-gnu"


def root() -> Path:
    """Debian 12 for arm64, with GCC 16's libraries. A guest runs its /usr, and the build links
    against it."""
    packages = _packages()
    digest = hashlib.sha256(" ".join(packages + _listed("arm64", "gcc")).encode()).hexdigest()[:8]
    return debian.cached(project.CACHE / f"arm64/root-{digest}",
                         lambda folder, scratch: _unpack(packages, folder, scratch))


def _listed(group: str, source: str) -> list[str]:
    lines = [line.split() for line in (project.ROOT / "scripts/packages.txt").open()]
    return [name for line in lines if line[:2] == [group, source] for name in line[2:]]


def _packages() -> list[str]:
    """Those for the guest, and the libraries of this machine's own build."""
    libraries = [name for name in _listed("build", "apt") + _listed("test", "apt")
                 if name.endswith("-dev")]
    return sorted({*_listed("arm64", "guest"), *libraries})


def _add_gcc_libraries(folder: Path, scratch: Path) -> None:
    """Debian's own builds of them need a later C library than Debian 12 has."""
    if not shutil.which("micromamba"):
        raise project.Error("install micromamba, to get GCC's libraries for arm64 from conda-forge")
    if subprocess.run(["micromamba", "create", "-qy", "-p", scratch, "--override-channels",
                       "-c", "conda-forge", "--no-deps", *_listed("arm64", "gcc")],
                      stdout=sys.stderr).returncode != 0:
        raise project.Error("could not get GCC's libraries for arm64")
    shutil.copytree(scratch / "lib/gcc", folder / "usr/lib/gcc", symlinks=True, dirs_exist_ok=True)
    [newer] = folder.glob(f"usr/lib/gcc/{_GCC_TARGET}/*/libstdc++.so.6")
    loaded = folder / "usr/lib" / _TARGET / newer.name
    loaded.unlink()
    loaded.symlink_to(os.path.relpath(newer, loaded.parent))


def _unpack(packages: list[str], folder: Path, scratch: Path) -> None:
    debian.merge_usr(folder)
    archive = debian.Archive(scratch, debian.BOOKWORM, "arm64")
    for package in archive.download_with_dependencies(packages):
        debian.unpack(package, folder, leave_out=[f"./usr/share/{unread}"
                                                  for unread in ("doc", "locale", "man")])
    _add_gcc_libraries(folder, scratch / "conda")
    (folder / "usr/lib/modules").mkdir(exist_ok=True)
    # The linker would follow an absolute link to this machine's own library.
    for link in (folder / "usr/lib" / _TARGET).iterdir():
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(Path(f"{folder}{target}").resolve(), link.parent))
    # An emulated Python would take minutes to compile its modules at each start.
    subprocess.run([project.PYTHON, "-m", "compileall", "-qq", *folder.glob("usr/lib/python3*")])


def build(native: Path) -> Path:
    """Builds hugeward and hugeload, unoptimised, in a folder beside the native build."""
    project.install("build", "arm64")
    sysroot = root()
    folder = native.with_name(f"{native.name}-arm64")
    [gcc] = sysroot.glob(f"usr/lib/gcc/{_GCC_TARGET}/*")
    settings = {
        "CMAKE_SYSTEM_NAME": "Linux", "CMAKE_SYSTEM_PROCESSOR": "aarch64", "CMAKE_SYSROOT": sysroot,
        "CMAKE_CXX_COMPILER": "clang++-22", "CMAKE_CXX_COMPILER_TARGET": _TARGET,
        "CMAKE_CXX_FLAGS": f"--gcc-install-dir={gcc}",
        "CMAKE_FIND_ROOT_PATH_MODE_PROGRAM": "NEVER", "CMAKE_FIND_ROOT_PATH_MODE_PACKAGE": "ONLY",
        "CMAKE_BUILD_TYPE": "None", "HUGEWARD_TESTS": "ON",
    }
    environment = os.environ | {
        "PKG_CONFIG_SYSROOT_DIR": str(sysroot),
        "PKG_CONFIG_LIBDIR": f"{sysroot}/usr/lib/{_TARGET}/pkgconfig:{sysroot}/usr/share/pkgconfig",
    }
    # CMake remembers where it found each library, which is wrong once the root is another.
    cache = folder / "CMakeCache.txt"
    fresh = ["--fresh"] if cache.exists() and str(sysroot) not in cache.read_text() else []
    for arguments in (["-S", str(project.ROOT), "-B", str(folder), "-G", "Ninja", *fresh,
                       *(f"-D{name}={value}" for name, value in settings.items())],
                      ["--build", str(folder), "--parallel", str(os.cpu_count()),
                       "--target", "hugeward", "hugeload"]):
        done = subprocess.run(["cmake", *arguments], env=environment, stdout=subprocess.PIPE)
        if done.returncode != 0:
            sys.stderr.buffer.write(done.stdout)
            raise project.Error("the build for arm64 failed")
    return folder


def qemu_arguments(shape: Shape) -> list[str]:
    nodes = shape.nodes.split(",")
    if not all(re.fullmatch(r"\d+G", size) for size in nodes) or shape.icount or shape.systemd \
            or not shape.numa:
        raise project.Error("an arm64 guest has nodes of whole gigabytes, such as 1G,1G, and "
                            "cannot have --icount, --no-numa or --systemd")
    # Later CPUs sign their pointers, which is slow to emulate.
    arguments = ["-machine", "virt", "-cpu", "cortex-a72", "-smp", str(shape.cpus),
                 "-m", f"{sum(int(size[:-1]) for size in nodes)}G"]
    for node, size in enumerate(nodes):
        cpus = "".join(f",cpus={cpu}" for cpu in range(node, shape.cpus, len(nodes)))
        arguments += ["-object", f"memory-backend-ram,id=ram{node},size={size}",
                      "-numa", f"node,nodeid={node},memdev=ram{node}{cpus}"]
    return arguments
