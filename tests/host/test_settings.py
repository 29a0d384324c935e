"""The command line, the settings file, and what each command does about a mistake in it."""

import json
import subprocess

import pytest

from fake_host import hugeward

# FakeHost writes six lines of its own first.
LINE = 7
RESERVATION = "reserved-memory = 0:hugepages-2Mi=4Mi"
MISTAKES = [
    ("reserved_memory = 0:hugepages-2Mi=4Mi", "the nearest is reserved-memory"),
    ("--reserved-memory=0:hugepages-2Mi=4Mi", "the nearest is reserved-memory"),
    ("log.level: info", "the nearest is log.level"),
    ("colour = red", '"colour" is not a setting; '),
    ("config = other.conf", "is not a setting"),
    ("[run]", "no sections"),
    ("enforce = limit", "the nearest is limits"),
    ("log.level = warning", "the nearest is warn"),
    ("dry-run = flase", "the nearest is false"),
    ("enforce-node-allocatable = pod", "the nearest is pods"),
    ("system-reserved = memroy=1Gi", "the nearest is memory"),
    ("web.listen-address", "needs a value"),
]
# Each line is well formed, so only the agent's own checks find these.
REFUSALS = [("enforce = hold", "needs --hold-for"),
            ("web.config.file = /nonexistent", "/nonexistent")]


def reserved(host, *flags):
    return json.loads(host.hugeward("plan", "--json", *flags).stdout)["reserved"]["hugepages-2Mi"]


@pytest.mark.parametrize("line, words", MISTAKES + REFUSALS)
def test_what_stops_the_agent_is_never_ok_or_valid(host, line, words):
    host.agent().metrics()
    host.configure(line)
    place = f"{host.settings}:{LINE}: "
    refusal = host.hugeward("run", status=2).stderr
    assert refusal.startswith(f"hugeward: {place}") and words in refusal

    assert host.hugeward("check", status=1).stdout.startswith("CRITICAL: config_invalid")
    finding = json.loads(host.hugeward("status", "--json").stdout)["findings"][0]
    assert place in finding["message"] and words in finding["message"]

    plan = host.hugeward("plan", status=2 if "reserved" in line or "allocatable" in line else 1)
    assert place in plan.stdout + plan.stderr and "are valid" not in plan.stdout


@pytest.mark.parametrize("line, words", MISTAKES)
def test_a_mistake_that_they_can_do_without_stops_no_incident_command(host, line, words):
    host.agent().metrics()
    # Without BPF some of these exit 2, which they do only after the settings are read.
    statuses = {"status": 0, "release": 0, "why": 2, "who": 2, "trace": 2}
    clean = {name: host.hugeward(name, status=status) for name, status in statuses.items()}
    host.configure(line)
    for name, status in statuses.items():
        done = host.hugeward(name, status=status)
        warning, rest = done.stderr.split("\n", 1)
        assert f"{host.settings}:{LINE}: " in warning and words in warning
        assert rest == clean[name].stderr and bool(done.stdout) == bool(clean[name].stdout)


@pytest.mark.parametrize("command, line", [
    ("why", "runtime_dir = /run/other"), ("release", "grace = 2h"), ("status", "path.sysfs ="),
    ("textfile", "colour = red"), ("fit", "reserved-memory = lots")])
def test_a_mistake_in_what_it_needs_stops_a_command(host, command, line):
    host.configure(line)
    done = host.hugeward(command, status=2)
    assert done.stderr.startswith(f"hugeward: {host.settings}:{LINE}: ") and done.stdout == ""


def test_no_part_of_a_bad_line_is_used(host):
    host.configure("reserved-memory = 0:hugepages-2Mi=4Mi;1:hugepages-2Mi=3Mi")
    assert json.loads(host.hugeward("status", "--json").stdout)["pools"][0]["reserved"] == 0


def test_the_agent_passes_over_a_bad_value_of_another_command(host):
    host.configure("fail-on = warnings")
    assert "the nearest is warning" in host.agent().log
    assert "are valid" in host.hugeward("plan").stdout


def test_a_plan_for_another_machine_does_not_look_for_its_files_here(host):
    capacity = "--capacity=0:memory=8Gi"
    host.configure("web.config.file = /nonexistent")
    assert json.loads(host.hugeward("plan", "--json", capacity).stdout)["valid"]
    host.configure("enforce = limit")
    assert not json.loads(host.hugeward("plan", "--json", capacity, status=1).stdout)["valid"]


def test_lines_add_up_and_the_command_line_replaces_them(host):
    host.configure(RESERVATION, "log.level = info", "reserved-memory = 1:hugepages-2Mi=2Mi")
    assert reserved(host) == 6 << 20
    assert reserved(host, "--reserved-memory=1:hugepages-2Mi=8Mi") == 8 << 20
    host.configure("max-workloads = lots")
    assert '"lots" is not a count' in host.hugeward("textfile", "--max-workloads=1").stderr


@pytest.mark.parametrize("line", [
    'reserved-memory = "0:hugepages-2Mi=4Mi"', "reserved-memory='0:hugepages-2Mi=4Mi'",
    f"\t{RESERVATION}  # for the switch", f"; a comment\n\n{RESERVATION}"])
def test_quotes_comments_and_a_byte_order_mark_change_nothing(host, line):
    host.configure(line)
    host.settings.write_text(host.settings.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert reserved(host) == 4 << 20


@pytest.mark.parametrize("lines, flags, is_json", [
    (["json"], [], True), (["json = True"], [], True), (["json = on", "json = no"], [], False),
    (["json = true"], ["--json=false"], False), (["json = false"], ["--json"], True)])
def test_a_toggle_takes_its_last_value(host, lines, flags, is_json):
    host.configure(*lines)
    assert host.hugeward("status", *flags).stdout.startswith("{") == is_json


@pytest.mark.parametrize("path, cause", [
    ("/nonexistent", "No such file"), ("", "No such file"), ("/", "Is a directory"),
    ("/dev/zero", "larger than 64 KiB"), ("/dev/stdin", "not a regular file")])
def test_a_settings_file_that_cannot_be_read_is_an_error(path, cause):
    assert cause in hugeward("plan", f"--config={path}", status=2, stdin=subprocess.PIPE).stderr


def test_help_needs_no_good_settings(host):
    host.configure("colour = red")
    text = host.hugeward("run", "--help").stdout
    assert "Usage: hugeward run" in text and "\n  --config " in text


@pytest.mark.parametrize("words, cause", [
    (["stauts"], "the nearest is status"), (["status", "check"], "not expected"),
    (["status", "--colour"], "see hugeward status --help"), (["--json"], "see hugeward --help"),
    (["status", "--", "x"], "not expected"), (["fit", "2Mi", "--", "4Mi"], "not expected"),
    (["trace", "true"], "a command goes after --"), (["trace", "--"], "a command goes after --")])
def test_a_bad_command_line_is_explained(words, cause):
    assert cause in hugeward(*words, status=2).stderr


def test_a_file_may_be_named_like_a_command_or_a_flag(host):
    host.hugeward("textfile", "status", cwd=host.top)
    host.hugeward("textfile", "--", "--json", cwd=host.top)
    for name in ("status", "--json"):
        assert "hugeward_free_bytes" in (host.top / name).read_text()
