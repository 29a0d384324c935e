"""Builds other than the usual one."""

import subprocess
from pathlib import Path


def test_the_bpf_programs_compile_with_clang_16(tmp_path):
    subprocess.run(["cmake", "-S", Path(__file__).parents[2], "-B", tmp_path, "-GNinja",
                    "-DHUGEWARD_WERROR=ON", "-DBPF_CLANG=/usr/bin/clang-16"], check=True)
    subprocess.run(["cmake", "--build", tmp_path, "--target", "skeleton"], check=True)
    assert b"clang version 16" in (tmp_path / "bpf/hooks_pages.o").read_bytes()
