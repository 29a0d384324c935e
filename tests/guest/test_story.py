"""The demo's story."""

import pytest

from harness.agent import hugeward
from story import Story


@pytest.mark.needs("ovs", "prometheus")
@pytest.mark.kernel("newest")
def test_a_drained_node_is_reported_before_ovs_fails_and_enforcement_prevents_it(machine):
    story = Story(machine)
    story.set_the_scene()
    assert (machine.used(0), machine.used(1)) == (32, 32)
    assert story.agent.raised() == set()

    assert story.drain_node_0() == [0] * 120
    assert story.read_the_totals() == 136

    assert [labels["numa_node"] for labels in story.ask_prometheus()] == ["0"]
    finding = story.ask_hugeward()
    assert finding["severity"] == "critical"
    assert "node 0" in finding["message"] and "analytics/cache-0" in finding["message"]

    assert any("Not enough memory available on socket 0" in line for line in story.restart_ovs())
    assert "may have given up without asking" in hugeward("why").stdout

    assert story.replay_with_enforcement() == [0] * 96 + [1] * 24
    assert (machine.used(0), machine.used(1)) == (128, 56)
    assert story.agent.raised(severity="critical") == set()
