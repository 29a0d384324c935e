"""What `cmake --install` leaves. A guest test runs the Debian package under systemd."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from fake_host import BINARY, hugeward
from test_manual import commands, flags


def install(top):
    subprocess.run(["cmake", "--install", BINARY.parent, "--prefix=/usr"], check=True,
                   env=os.environ | {"DESTDIR": str(top)}, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    top = tmp_path_factory.mktemp("installed")
    install(top)
    return top


def test_the_examples_in_the_settings_file_are_right_and_an_edit_is_kept(tmp_path):
    install(tmp_path)
    settings = tmp_path / "etc/hugeward/hugeward.conf"
    edited = re.sub(r"^#(?=\w)", "", settings.read_text(), flags=re.MULTILINE)
    settings.write_text(edited)
    capacity = "0:memory=8Gi,hugepages-2Mi=1Gi;1:memory=8Gi,hugepages-2Mi=1Gi"
    plan = hugeward("plan", "--json", "--config", settings, "--capacity", capacity).stdout
    assert json.loads(plan)["reserved"]["hugepages-2Mi"] == 512 << 20
    install(tmp_path)
    assert settings.read_text() == edited


def test_the_binary_needs_no_library_that_only_its_compiler_has(installed):
    listed = subprocess.run(["ldd", installed / "usr/bin/hugeward"], capture_output=True, text=True,
                            check=True).stdout
    library = Path(re.search(r"libstdc\+\+\.so\.6 => (/\S+)", listed)[1]).resolve()
    if library.is_relative_to(installed):
        assert library.stat().st_size < 5 << 20, "it is not stripped"
    else:
        subprocess.run(["dpkg-query", "--search", library], check=True)


def test_the_manual_page_has_every_command_and_flag(installed):
    source = installed / "usr/share/man/man1/hugeward.1.gz"
    page = subprocess.run(["man", "--warnings", "-l", source],
                          env=os.environ | {"MANWIDTH": "200", "LC_ALL": "C"},
                          capture_output=True, text=True, check=True)
    assert page.stderr == ""
    assert re.findall(r"^   hugeward (\w+)$", page.stdout, re.MULTILINE) == commands()
    assert flags() - set(page.stdout.split()) == {"--help", "--version"}


@pytest.mark.parametrize("line, expected", [
    ("r", ["run", "release"]), ("run --hold", ["--hold-for"]), ("check --j", ["--json"]),
    ("trace -- ls --j", []), ("nonsense --", [])])
def test_completion(installed, line, expected):
    script = f"""
        source {installed}/usr/share/bash-completion/completions/hugeward
        COMP_WORDS=(hugeward {line}) COMP_CWORD={len(line.split())}
        _hugeward; echo "${{COMPREPLY[@]}}" """
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True,
                          env={"PATH": f"{installed}/usr/bin:/usr/bin:/bin"})
    assert (done.stdout.split(), done.stderr) == (expected, "")


def test_the_problem_detectors_plugin_runs_check(installed, host):
    plugin = json.loads((installed / "usr/share/hugeward/plugin.json").read_text())
    [rule] = plugin["rules"]
    host.configure("reserved-memory = 0:hugepages-2Mi=1Gi")
    done = subprocess.run([f"{installed}{rule['path']}", *rule["args"], "--config", host.settings],
                          capture_output=True, text=True)
    assert done.returncode == 1 and rule["condition"] == plugin["conditions"][0]["type"]
    assert re.match(r"CRITICAL: .*\n", done.stdout[:plugin["pluginConfig"]["max_output_length"]])
