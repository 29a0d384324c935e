"""The kinds of file that --kubelet-config reads, and those that it turns away."""

import json

import pytest
import yaml

from fake_host import ROOT

MIB, GIB = 1 << 20, 1 << 30
CONFIG, KUBEADM, PROFILE, RKE2 = (
    (ROOT / f"tests/data/kubelet/{name}.yaml").read_text()
    for name in ("config", "kubeadm", "profile", "rke2"))
MEMORY = "--capacity=0:memory=32Gi;1:memory=32Gi"
MACHINE = "--capacity=0:memory=32Gi,hugepages-2Mi=2Gi;1:memory=32Gi"


def run(host, content, *flags, status=0):
    text = content if isinstance(content, str) else yaml.dump(content)
    return host.hugeward("plan", "--json", "--kubelet-config=/dev/stdin", *flags, input=text,
                         status=status)


def plan(host, content, *flags, **options):
    return json.loads(run(host, content, *flags, **options).stdout)


def problems(result):
    return [(problem["name"], problem["severity"]) for problem in result["problems"]]


def memory_terms(result):
    return [result[term]["memory"] // MIB
            for term in ("system_reserved", "kube_reserved", "eviction")]


def setting(result, name):
    return [line["value"] for line in result["settings"] if line["name"] == name]


def config_map(text):
    return {"kind": "ConfigMap", "data": {"notes": "a: [", "kubelet": text}}


def listed(*items):
    return {"apiVersion": "v1", "kind": "List", "items": list(items)}


def kubelet_config(**fields):
    return {"kind": "KubeletConfig", "spec": {"kubeletConfig": fields}}


def annotated(annotations):
    return yaml.safe_load(PROFILE) | {"metadata": {"annotations": annotations}}


@pytest.mark.parametrize("content", [
    KUBEADM, "---\n# nothing yet\n---\n" + KUBEADM, "\ufeff" + KUBEADM.replace("\n", "\r\n"),
    "---\n".join(reversed(KUBEADM.split("---\n"))),
    KUBEADM.replace("- name: kube-reserved\n      value:", "kube-reserved:"),
    KUBEADM.replace("InitConfiguration", "JoinConfiguration"),
    config_map(KUBEADM), json.dumps(listed({"kind": "Secret"}, config_map(KUBEADM)))])
def test_kubeadms_flags_replace_the_fields_of_its_kubelet_configuration(host, content):
    result = plan(host, content, MACHINE)
    assert (problems(result), memory_terms(result)) == ([], [1024, 256, 100])
    assert result["cgroups"]["pods"] == "/kubepods.slice"


@pytest.mark.parametrize("content", [
    config_map(CONFIG), listed(config_map(CONFIG)), {"kubeletconfig": yaml.safe_load(CONFIG)}])
def test_a_wrapped_configuration_reads_like_a_bare_one(host, content):
    assert plan(host, content, MACHINE) == plan(host, CONFIG, MACHINE)


def test_a_mistake_in_a_wrapped_configuration_is_the_kubelets_to_refuse(host):
    result = plan(host, config_map(KUBEADM.replace("1Gi", "1")), MACHINE, status=1)
    assert problems(result) == [("bad_file", "error")]


def test_rke2_has_no_memory_threshold_and_reads_the_drop_ins_beside_its_file(host):
    assert memory_terms(plan(host, RKE2, MACHINE)) == [1024, 256, 0]
    host.write("config.yaml.d/a.yaml", "kubelet-arg+: eviction-hard=memory.available<1Gi")
    done = host.hugeward("plan", "--json", MACHINE, "--kubelet-config",
                         host.write("config.yaml", RKE2))
    assert memory_terms(json.loads(done.stdout)) == [1024, 256, 1024]


@pytest.mark.parametrize("content", [PROFILE, listed(yaml.safe_load(PROFILE)), config_map(PROFILE)])
def test_a_profile_gives_the_pools_and_the_operators_reservations(host, content):
    result = plan(host, content, MEMORY, "--released-kubelet")
    assert (problems(result), memory_terms(result)) == ([], [500, 500, 100])
    assert [(node["capacity"]["hugepages-1Gi"], node["capacity"]["hugepages-2Mi"],
             node["reserved"]["memory"]) for node in result["nodes"]] == [
        (5 * GIB, 0, 1100 * MIB), (4 * GIB, GIB, 0)]
    assert setting(result, "system-reserved") == ["4", "1Gi", "500Mi"]
    assert setting(result, "enforce-node-allocatable") == ["pods"]


def test_a_profile_alone_says_what_it_assumes(host):
    result = plan(host, PROFILE)
    assert result["capacity"] == {"hugepages-1Gi": 9 * GIB, "hugepages-2Mi": GIB}
    assert problems(result) == [("assumed_capacity", "warning")]
    result = plan(host, PROFILE + "  additionalKernelArgs: [hugepages=4]\n", MEMORY)
    assert "additionalKernelArgs" in result["problems"][0]["message"]


def test_a_given_capacity_overrides_a_profiles_pool_but_needs_its_nodes(host):
    assert plan(host, PROFILE, MACHINE)["capacity"]["hugepages-2Mi"] == 2 * GIB
    assert "node 1" in run(host, PROFILE, "--capacity=0:memory=32Gi", status=2).stderr


def test_a_profiles_annotations_change_its_reservations(host):
    snippet = {"kubeletconfig.experimental": '{"systemReserved": {"memory": "11Gi"}}'}
    result = plan(host, annotated(snippet), MEMORY)
    assert result["nodes"][0]["reserved"]["memory"] == 11 * GIB + 600 * MIB
    result = plan(host, annotated({"performance.openshift.io/dra-resource-management": "true"}),
                  MEMORY)
    assert memory_terms(result) == [1024, 0, 100]
    result = plan(host, PROFILE.replace("restricted", "best-effort"), MEMORY)
    assert setting(result, "memory-manager-policy") == ["None"]


def test_a_kubelet_config_is_laid_over_openshifts_own_settings(host):
    result = plan(host, kubelet_config(enforceNodeAllocatable=["pods", "system-reserved"]), MACHINE)
    assert (result["cgroups"]["system"], memory_terms(result)) == ("/system.slice", [1024, 0, 100])
    host.configure("system-reserved = hugepages-2Mi=64Mi")
    result = plan(host, kubelet_config(cgroupRoot=""), MACHINE, status=1)
    assert problems(result) == [("zero_limit", "error")]
    for content, flags in ((kubelet_config(reservedSystemCPUs="0-1"), []),
                           (kubelet_config(enforceNodeAllocatable=["pods"]), []),
                           (kubelet_config(), ["--enforce-node-allocatable=pods"])):
        assert problems(plan(host, content, MACHINE, *flags)) == []


def test_an_amount_turns_openshifts_automatic_sizing_off(host):
    for fields, expected in (({}, 0), ({"systemReserved": {"cpu": "1"}}, 1024)):
        content = kubelet_config(**fields)
        content["spec"]["autoSizingReserved"] = True
        assert memory_terms(plan(host, content, MACHINE))[0] == expected


def test_the_feature_gate_is_read_and_named(host):
    keys = CONFIG.replace("  cpu:", '  hugepages-2Mi: "0"\n  cpu:')
    gate = "featureGates: {SystemReservedHugepages: %s}\n"
    assert "SystemReservedHugepages" in plan(host, keys, MACHINE)["problems"][0]["advice"]
    assert setting(plan(host, keys + gate % "true", MACHINE), "feature-gates") == ["true"]
    assert ("conflict", "error") in problems(plan(host, keys + gate % "false", MACHINE, status=1))
    result = plan(host, CONFIG + gate % "true", MACHINE, "--released-kubelet", status=1)
    assert problems(result) == [("needs_kep_6252", "error")]


@pytest.mark.parametrize("content, cause", [
    ({"kind": "Node"}, "its kind is Node"),
    ({"kind": "Config"}, "a kubeconfig"),
    (listed({"kind": "MachineConfig"}), "its kind is MachineConfig"),
    (listed(), "its kind is List"),
    (config_map(KUBEADM.split("---")[1]), "its kind is ClusterConfiguration, ConfigMap"),
    ({"kind": "JoinConfiguration"}, "from the cluster"),
    (KUBEADM + "---\nkind: JoinConfiguration", "different kubeletExtraArgs"),
    (listed(yaml.safe_load(PROFILE), kubelet_config()), "PerformanceProfile dataplane, KubeletC"),
    ({"replicas": 1}, "YAML without a kind"),
    ('KUBELET_KUBEADM_ARGS="--v=2"', "plain text"),
    ("a: [", "neither YAML nor JSON"),
    ({"kubelet-arg": [{"max-pods": 1}]}, "kubelet-arg takes text"),
    ({"kubelet-arg": ["config=/gone.yaml"]}, "/gone.yaml"),
    (PROFILE.replace("size: 2M", "size: 2MB"), "2MB is not a size"),
    (PROFILE.replace("restricted", "Restricted"), "topologyPolicy is none,"),
    (PROFILE.replace("count: 9", "count: -9"), "count must be"),
    (annotated({"kubeletconfig.experimental": "maxPods: 1"}), "JSON object")])
def test_any_other_file_is_turned_away_by_name(host, content, cause):
    done = run(host, content, MACHINE, status=2)
    assert cause in done.stderr and not done.stdout
