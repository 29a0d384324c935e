"""clang-tidy, on each directory as one unit: the libraries' headers cost more than our code."""

import json
import shlex
import subprocess
import sysconfig
from collections import defaultdict
from pathlib import Path

from .project import BUILD, ROOT, Error

_TIDY = ["clang-tidy-22", "--quiet", f"--config-file={ROOT}/.clang-tidy"]
_SHALLOW_ANALYSIS = ["-Xclang", "-analyzer-config", "-Xclang", "mode=shallow,max-nodes=10000"]
# Nearly every unit includes these, and parsing them takes it two seconds.
_COMMON_HEADERS = ["algorithm", "chrono", "functional", "map", "memory", "optional", "set",
                   "string", "vector", "fmt/format.h"]
_BPF_FLAGS = ["-xc", "-std=gnu23", "--target=bpf", "-mcpu=v3", "-O2", "-g", f"-I{ROOT}/include",
              f"-I{ROOT}/bpf", "-idirafter",
              f"/usr/include/{sysconfig.get_config_var('MULTIARCH')}"]


def commands(files: list[Path], scratch: Path) -> dict[str, list[str]]:
    """The runs that cover these files, by name."""
    runs = {str(file): [*_TIDY, str(file), "--", *_BPF_FLAGS]
            for file in files if file.name.endswith(".bpf.c")}
    units: dict[Path, list[Path]] = defaultdict(list)
    for file in files:
        if file.suffix == ".cpp":
            # Such a folder holds a program in each file.
            units[file if file.parent.name in ("tools", "fuzz") else file.parent].append(file)
    flags = _with_precompiled_headers(_cpp_flags(), scratch) if units else []
    for number, (name, sources) in enumerate(units.items()):
        # The analyser looks into included sources only from a file of this name.
        unit = scratch / f"UnifiedSource{number}.cpp"
        unit.write_text("".join(f'#include "{ROOT / source}"\n' for source in sources))
        # Paths through GoogleTest's macros are many, and tell nothing.
        checks = ["--checks=-clang-analyzer-*"] if name.is_relative_to("tests/unit") else []
        runs[str(name)] = [*_TIDY, *checks, str(unit), "--", *flags]
    return runs


def _with_precompiled_headers(flags: list[str], scratch: Path) -> list[str]:
    header, compiled = scratch / "common.hpp", scratch / "common.pch"
    header.write_text("".join(f"#include <{name}>\n" for name in _COMMON_HEADERS))
    if subprocess.run(["clang++-22", *flags, "-fpch-instantiate-templates", "-xc++-header", header,
                       "-o", compiled]).returncode != 0:
        raise Error("clang 22 cannot compile the libraries' headers; see docs/contributing.md")
    return [*flags, "-include-pch", str(compiled)]


def _cpp_flags() -> list[str]:
    """The include folders and definitions of the whole build."""
    database = BUILD / "compile_commands.json"
    if not database.exists() or "TEST_DATA" not in database.read_text():
        subprocess.run([ROOT / "scripts/build", "--tests", "skeleton"], check=True)
    subprocess.run(["cmake", "--build", BUILD, "--target", "skeleton"], stdout=subprocess.DEVNULL)
    flags: dict[str, None] = {}
    for entry in json.loads(database.read_text()):
        words = shlex.split(entry["command"].replace(" -isystem ", " -isystem"))
        flags |= dict.fromkeys(word for word in words if word.startswith(("-I", "-isystem", "-D"))
                               and "NDEBUG" not in word and "FORTIFY" not in word)
    return ["-std=c++23", *_SHALLOW_ANALYSIS, *flags]
