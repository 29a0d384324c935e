"""The Helm chart against a real kube-apiserver. A guest test runs its pod."""

import contextlib
import json
import os
import socket
import ssl
import subprocess
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

import pytest
import yaml

from fake_host import ROOT, hugeward, wait_until

CHART = ROOT / "deploy/helm/hugeward"
OPERATOR = "monitoring.coreos.com"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Cluster(contextlib.ExitStack):
    """etcd and an API server on loopback, with no node."""

    def __init__(self, folder):
        super().__init__()
        self._folder = folder
        self._url = f"https://127.0.0.1:{free_port()}"

    def start(self):
        store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self._spawn("etcd", "--data-dir=etcd", "--unsafe-no-fsync", f"--listen-peer-urls={peer}",
                    f"--listen-client-urls={store}", f"--advertise-client-urls={store}")
        subprocess.run(["openssl", "genrsa", "-out", self._folder / "key"], check=True)
        (self._folder / "tokens").write_text("secret,tester,tester,system:masters\n")
        server = self._spawn(
            "kube-apiserver", f"--etcd-servers={store}", "--cert-dir=.", "--token-auth-file=tokens",
            "--bind-address=127.0.0.1", f"--secure-port={self._url.rsplit(':', 1)[1]}",
            "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
            "--allow-privileged", "--service-account-issuer=test", "--service-account-key-file=key",
            "--service-account-signing-key-file=key", "--service-cluster-ip-range=10.0.0.0/24")
        wait_until(lambda: server.poll() is not None or self._has("/api/v1/namespaces/default"))
        assert server.poll() is None, (self._folder / "kube-apiserver.log").read_text()

    def call(self, path, body=None):
        trust = ssl.create_default_context(cafile=self._folder / "apiserver.crt")
        request = Request(self._url + path, body and json.dumps(body).encode(),
                          {"Authorization": "Bearer secret", "Content-Type": "application/json"})
        return json.load(build_opener(ProxyHandler({}), HTTPSHandler(context=trust)).open(request))

    def define(self, kind):
        """Stands in for the Prometheus operator's definition, without its schema."""
        plural = kind.lower() + "s"
        schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        self.call("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
            "metadata": {"name": f"{plural}.{OPERATOR}"},
            "spec": {"group": OPERATOR, "scope": "Namespaced",
                     "names": {"kind": kind, "plural": plural},
                     "versions": [{"name": "v1", "served": True, "storage": True,
                                   "schema": {"openAPIV3Schema": schema}}]}})
        wait_until(lambda: self._has(f"/apis/{OPERATOR}/v1/{plural}"))

    def install(self, name, **values):
        """Returns a function that reads one of the release's objects back."""
        done = subprocess.run(
            ["helm", "install", name, CHART, "--values=-", f"--kube-apiserver={self._url}",
             "--kube-token=secret", f"--kube-ca-file={self._folder}/apiserver.crt"],
            input=json.dumps(values), capture_output=True, text=True,
            env={"PATH": os.environ["PATH"], "HOME": self._folder})
        assert done.returncode == 0, done.stderr
        return lambda api, plural: self.call(f"/{api}/namespaces/default/{plural}/{name}")

    def _has(self, path):
        with contextlib.suppress(OSError):
            return self.call(path)

    def _spawn(self, *command):
        with open(self._folder / f"{command[0]}.log", "w") as log:
            process = self.enter_context(
                subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log))
        self.callback(process.kill)
        return process


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        started.start()
        for kind in ("PodMonitor", "PrometheusRule"):
            started.define(kind)
        yield started


def container_of(release):
    [container] = release("apis/apps/v1", "daemonsets")["spec"]["template"]["spec"]["containers"]
    return container


@pytest.mark.parametrize("name, settings", [
    ("plain", None), ("rehearsing", {"enforce": "limits", "dry-run": True})])
def test_an_agent_that_only_observes_is_unprivileged(cluster, name, settings):
    container = container_of(cluster.install(name, settings=settings))
    assert "privileged" not in container["securityContext"]
    assert container["securityContext"]["capabilities"]["drop"] == ["ALL"]
    assert [mount["name"] for mount in container["volumeMounts"] if not mount.get("readOnly")] == [
        "run", "state"]
    assert container["image"].endswith(":" + hugeward("--version").stdout.split()[1])


def test_every_option_at_once(cluster, tmp_path):
    release = cluster.install(
        "whole", webConfigSecret="tls", podAnnotations={"a": "1"}, hostNetwork=True,
        settings={"enforce": "limits,hold", "hold-for": ["/a", "/b"], "max-workloads": 2000000,
                  "reserved-memory": "0:hugepages-2Mi=256Mi;1:hugepages-2Mi=128Mi"},
        podMonitor={"enabled": True, "labels": {"team": "a"}, "endpoint": {
            "interval": "15s", "relabelings": [{"targetLabel": "site", "replacement": "b"}]}},
        prometheusRule={"enabled": True, "runbookUrl": "https://example.org/runbook"})
    container = container_of(release)
    assert container["securityContext"]["privileged"] and "tcpSocket" in container["livenessProbe"]

    settings = tmp_path / "hugeward.conf"
    settings.write_text(release("api/v1", "configmaps")["data"]["hugeward.conf"])
    assert 'hold-for = "/a"\nhold-for = "/b"\nmax-workloads = 2000000\n' in settings.read_text()
    capacity = "0:memory=8Gi,hugepages-2Mi=1Gi;1:memory=8Gi,hugepages-2Mi=1Gi"
    plan = hugeward("plan", "--json", "--config", settings, "--capacity", capacity).stdout
    assert json.loads(plan)["reserved"]["hugepages-2Mi"] == 384 << 20

    monitor = release(f"apis/{OPERATOR}/v1", "podmonitors")
    [endpoint] = monitor["spec"]["podMetricsEndpoints"]
    assert (monitor["metadata"]["labels"]["team"], endpoint["interval"]) == ("a", "15s")
    assert (endpoint["scheme"], len(endpoint["relabelings"])) == ("https", 3)
    assert endpoint["honorLabels"] and endpoint["port"] == container["ports"][0]["name"]
    rules = (ROOT / "deploy/prometheus/alerts.yaml").read_text()
    assert release(f"apis/{OPERATOR}/v1", "prometheusrules")["spec"] == yaml.safe_load(
        rules.replace("file:///usr/share/doc/hugeward/runbook.md", "https://example.org/runbook"))
