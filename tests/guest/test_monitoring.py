"""The alerts and the dashboard, on a real Prometheus and Alertmanager."""

import http.server
import json
import re
import threading
from pathlib import Path

import pytest

from harness import free_port
from harness.diagnosis import reserve

DEPLOY = Path(__file__).parents[2] / "deploy"


def start_webhook(machine):
    """Returns its port, and the list that gets each alert."""
    alerts = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            alerts.extend(json.loads(body)["alerts"])
            self.send_response(200)
            self.end_headers()

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever).start()
    machine.defer(server.server_close)
    machine.defer(server.shutdown)
    return server.server_port, alerts


def start_alertmanager(machine, pager_port):
    port = free_port()
    config = machine.write(machine.scratch / "alertmanager.yml", json.dumps({
        "route": {"receiver": "nobody", "group_wait": "0s", "group_by": ["..."],
                  "routes": [{"matchers": ["severity=critical"], "receiver": "pager"}]},
        "receivers": [{"name": "nobody"}, {
            "name": "pager", "webhook_configs": [{"url": f"http://127.0.0.1:{pager_port}"}]}]}))
    machine.spawn("prometheus-alertmanager", f"--config.file={config}", "--cluster.listen-address=",
                  f"--storage.path={machine.scratch}/alerts",
                  f"--web.listen-address=127.0.0.1:{port}").wait_for_log("Listening")
    return port


def start_monitoring(machine, prometheus, agent):
    """Returns a Prometheus with the shipped rules, and the list of the alerts that page."""
    pager_port, pages = start_webhook(machine)
    manager = f"127.0.0.1:{start_alertmanager(machine, pager_port)}"
    server = prometheus(agent, rule_files=[str(DEPLOY / "prometheus/alerts.yaml")],
                        alerting={"alertmanagers": [{"static_configs": [{"targets": [manager]}]}]})
    return server, pages


def dashboard_queries(**variables):
    dashboard = json.loads((DEPLOY / "grafana/dashboard.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"]
               for target in panel.get("targets", [])]
    for variable in dashboard["templating"]["list"][1:]:
        query = re.sub(r"^label_values\((.*), (\w+)\)$", r'count by (\2) (\1)', variable["query"])
        queries.append(query.removeprefix("query_result"))
    return [re.sub(r"\$(\w+)", lambda name: variables[name[1]], query) for query in queries]


@pytest.mark.kernel("6.1")
@pytest.mark.needs("alerting")
def test_a_drained_node_reaches_the_pager_and_the_dashboard(machine, agent, load, prometheus):
    running = agent(reserve(32, 32))
    server, pages = start_monitoring(machine, prometheus, running)
    load(cgroup=machine.cgroup("system.slice/db.service"), node=0).take(2)
    server.wait_for("count_over_time(hugeward_build_info[1m]) > 1")
    assert pages == []

    load(cgroup=machine.pod("job", "batch", max=60, rsvd_max=60), node=0).take(56)
    [page] = server.wait_until(lambda: pages, "the pager rang")
    instance = f"127.0.0.1:{running.port}"
    assert (page["labels"]["numa_node"], page["labels"]["size"]) == ("0", "2Mi")
    assert page["annotations"]["summary"] == (
        f"reservation_shortfall on {instance}, NUMA node 0, 2Mi pages")
    assert page["annotations"]["runbook_url"].endswith("runbook.md#reservation_shortfall")

    load(cgroup=machine.pod("upf", mems=0)).map(9, noreserve=True).crash()
    queries = dashboard_queries(instance=instance, size="2Mi", numa_node="0", __rate_interval="5m",
                                __range="5m")
    assert len(queries) > 10
    for query in queries:
        server.wait_for(query)


@pytest.mark.kernel("6.12")
@pytest.mark.needs("alerting")
def test_a_crash_looping_pod_pages_with_its_name_and_the_cause(machine, kubelet, agent, prometheus,
                                                               hugeward):
    machine.set_pool({0: 32, 1: 8})
    running = agent()
    server, pages = start_monitoring(machine, prometheus, running)
    kubelet.add_pod("upf", "telco", restart="Always",
                    rx=(16, ["map 16", "mbind 0 bind 1", "touch 0 fatal"]))
    kubelet.start()

    def deaths():
        return [page for page in pages if page["labels"]["alertname"] == "HugepagesWorkloadFailed"]

    page = server.wait_until(deaths, "the pager rang")[0]
    assert page["labels"].items() >= {
        "workload": "telco/upf-guest", "namespace": "telco", "pod": "upf-guest", "container": "rx",
        "cause": "node_exhausted", "numa_node": "1", "size": "2Mi"}.items()
    assert page["annotations"]["summary"] == (
        f"telco/upf-guest died on 127.0.0.1:{running.port} after it was refused 2Mi pages on NUMA "
        "node 1: node_exhausted")

    # Each restart has a new cgroup, and is still the same alert.
    server.wait_for('hugeward_workload_failures_total{pod="upf-guest", outcome="SIGBUS"} > 1')
    kubelet.remove_pod("upf")
    assert len({page["fingerprint"] for page in deaths()}) == 1
    assert len(running.metrics().series("workload_finding", name="workload_failed")) == 1
    assert "telco/upf-guest" in hugeward("check", status=1).stdout
