"""The agent's HTTP server, with good clients and bad ones."""

import contextlib
import gzip
import os
import random
import socket
from pathlib import Path

import pytest

from fake_host import wait_until

REQUEST = b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n"
LOOPBACKS = ["127.0.0.1"]
if Path("/proc/net/if_inet6").exists() and "0" * 31 + "1" in Path("/proc/net/if_inet6").read_text():
    LOOPBACKS.append("::1")


@pytest.mark.parametrize("address", ["localhost:0", ":0"])
def test_both_families_are_served(host, address):
    agent = host.agent(address=address)
    for loopback in LOOPBACKS:
        assert agent.request("/healthz", address=loopback).body == b"ok\n"


def test_paths_and_methods(host):
    agent = host.agent("--web.telemetry-path=/other")
    assert agent.request("/other?x=1").getheader("Content-Type").startswith(
        "text/plain; version=0.0.4")
    assert agent.request("/other", method="HEAD").body == b""
    assert agent.request("/other", method="POST").status == 405
    assert agent.request("/metrics").status == 404
    page = agent.request("/").body.decode()
    assert 'href="./other"' in page and "node 1" in page
    assert "<script" not in page and "//" not in page


@pytest.mark.parametrize("header, compressed", [
    ("gzip", True), ("br, GZIP;q=0.5", True), ("gzip;q=0", False), ("identity", False)])
def test_gzip_is_for_those_who_ask(host, header, compressed):
    agent = host.agent()
    response = agent.request("/metrics", **{"Accept-Encoding": header})
    assert (response.getheader("Content-Encoding") == "gzip") == compressed
    assert (gzip.decompress(response.body) if compressed else response.body).decode() == (
        agent.metrics())


def test_hundreds_of_bad_clients_do_not_disturb_scrapes(host):
    agent = host.agent()
    expected = agent.metrics()
    descriptors = f"/proc/{agent.process.pid}/fd"
    at_rest = len(os.listdir(descriptors))
    noise = random.Random(1)
    habits = [b"", REQUEST[:9], REQUEST[:-2], REQUEST, REQUEST * 5, noise.randbytes(300),
              b"GET /" + b"a" * 40000, REQUEST[:-2] + b"Content-Length: 999999\r\n\r\nab",
              REQUEST[:-2] + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n"]
    with contextlib.ExitStack() as stack:
        prometheus = stack.enter_context(agent.connect())
        for number in range(600):
            client = stack.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            client.connect(("127.0.0.1", agent.port))
            with contextlib.suppress(ConnectionError):
                client.sendall(habits[number % len(habits)])
            if number % 50 == 0:
                prometheus.request("GET", "/metrics")
                assert prometheus.getresponse().read().decode() == expected
                assert prometheus.sock, "the connection was not kept alive"
                assert agent.metrics() == expected
        wait_until(lambda: len(os.listdir(descriptors)) <= at_rest + 96)
    assert agent.metrics() == expected
