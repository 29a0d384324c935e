"""A real Prometheus."""

import json
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from .process import Process, free_port, http_get


class Prometheus(Process):
    """Scrapes the agent as job "hugeward". `settings` are more keys of prometheus.yml."""

    def __init__(self, machine, agent, **settings):
        self.port = free_port()
        folder = Path(tempfile.mkdtemp(dir=machine.scratch))
        (folder / "prometheus.yml").write_text(json.dumps({
            "global": {"scrape_interval": "2s", "evaluation_interval": "2s"},
            "scrape_configs": [{"job_name": "hugeward",
                                "static_configs": [{"targets": [f"127.0.0.1:{agent.port}"]}]}],
            **settings,
        }))
        super().__init__(machine, "prometheus", f"--config.file={folder}/prometheus.yml",
                         f"--storage.tsdb.path={folder}/data",
                         f"--web.listen-address=127.0.0.1:{self.port}")

    def query(self, expression):
        """Returns the result as a list of (labels, value)."""
        self.wait_until(lambda: http_get(self.port, "/-/ready"), "it was ready")
        body = http_get(self.port, "/api/v1/query?" + urlencode({"query": expression}))
        assert body, f"Prometheus refused {expression}"
        return [(sample["metric"], float(sample["value"][1]))
                for sample in json.loads(body)["data"]["result"]]

    def wait_for(self, expression):
        """The first result of the query that is not empty."""
        return self.wait_until(lambda: self.query(expression), expression)
