#include "kubelet/openshift.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "kubelet/config_file.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

constexpr const char* kOpenShiftOrigin = "OpenShift's default";
constexpr std::int64_t kLargestPageCount = (std::int64_t{1} << 31) - 1;

Settings openshift_base() {
  const std::string since = "OpenShift's default from 4.22";
  return {.system = {.cgroup = {"/system.slice", since}},
          .targets = {{"pods", "system-reserved-compressible"}, since},
          .cgroup_root = {"/", kOpenShiftOrigin},
          .cgroup_driver = {"systemd", kOpenShiftOrigin},
          .system_cgroups = {"/system.slice", kOpenShiftOrigin}};
}

// The operator's merge passes over empty values. An empty cgroup is the documented way to opt out.
Tree without_empty_fields(const Tree& config) {
  Tree kept = Tree::object();
  for (const auto& field : config.items()) {
    if (field.key() == "systemReservedCgroup" || !(field.value().empty() || field.value() == "")) {
      kept[field.key()] = field.value();
    }
  }
  return kept;
}

Launch machine_config_launch(const Tree& config, bool auto_sizing, const std::string& origin) {
  Launch launch{.name = origin, .base = openshift_base()};
  Settings& settings = launch.base;
  apply_main_fields(settings, without_empty_fields(config), origin);
  if (!settings.reserved_cpus.value.empty()) {  // the kubelet takes only one of the two
    settings.system.cgroup = {};
    settings.targets = {{"pods"}, kOpenShiftOrigin};
  }
  const SettingMap sizes{{"memory", {"1Gi", kOpenShiftOrigin}},
                         {"cpu", {"500m", kOpenShiftOrigin}},
                         {"ephemeral-storage", {"1Gi", kOpenShiftOrigin}}};
  // Any one of these amounts turns the automatic sizing off.
  launch.all_arguments = !auto_sizing || std::ranges::any_of(sizes, [&](const auto& size) {
    return settings.system.amounts.contains(size.first);
  });
  if (launch.all_arguments) {
    settings.system.amounts.insert(sizes.begin(), sizes.end());
  }
  return launch;
}

// Returns the entry, after giving it a value if it has none.
std::string entry_or(Tree& config, const char* map, const char* key, const char* otherwise) {
  if (!config[map].is_null() && !config[map].is_object()) {
    throw Error("{} must be a map", map);
  }
  const Tree& entry = *config[map].emplace(key, otherwise).first;
  if (!entry.is_string()) {
    throw Error("{}.{} must be a string", map, key);
  }
  return text_of(entry);
}

std::string profile_reserved_cpus(const Tree& spec) {
  const bool mixed = member(member(spec, "workloadHints"), "mixedCpus") == true;
  NodeSet cpus;
  for (const std::string_view key : {"reserved", "ovsDpdk", "shared"}) {
    const Tree& list = member(member(spec, "cpu"), key);
    const auto part = NodeSet::parse(text_of(list));
    if (!list.is_null() && (!list.is_string() || !part)) {
      throw Error("spec.cpu.{} must be a list of CPUs in quotes, such as \"0-1,32-33\"", key);
    }
    if (part && (key != "shared" || mixed)) {
      cpus = cpus | *part;
    }
  }
  return cpus.to_string();
}

Tree profile_snippet(const Tree& annotations) {
  const Tree& text = member(annotations, "kubeletconfig.experimental");
  if (text.is_null()) {
    return Tree::object();
  }
  const Tree snippet = Tree::accept(text_of(text)) ? parse_json(text_of(text)) : Tree();
  if (!snippet.is_object()) {
    throw Error("the annotation kubeletconfig.experimental must hold a JSON object");
  }
  return with_proper_case(snippet);
}

bool needs_memory_manager(const Tree& spec) {
  const Tree& policy = member(member(spec, "numa"), "topologyPolicy");
  if (policy.is_null() || text_of(policy) == "none" || text_of(policy) == "best-effort") {
    return false;
  }
  if (text_of(policy) != "restricted" && text_of(policy) != "single-numa-node") {
    throw Error("spec.numa.topologyPolicy is none, best-effort, restricted or single-numa-node");
  }
  return true;
}

Tree profile_kubelet_config(const Tree& profile) {
  const Tree& annotations = member(member(profile, "metadata"), "annotations");
  const Tree& spec = member(profile, "spec");
  Tree config = profile_snippet(annotations);
  if (member(annotations, "performance.openshift.io/dra-resource-management") == "true") {
    config["memoryManagerPolicy"] = "None";
    return config;
  }
  entry_or(config, "evictionHard", "nodefs.available", "10%");
  const std::array memory{entry_or(config, "kubeReserved", "memory", "500Mi"),
                          entry_or(config, "systemReserved", "memory", "500Mi"),
                          entry_or(config, "evictionHard", "memory.available", "100Mi")};
  if (const std::string cpus = profile_reserved_cpus(spec); !cpus.empty()) {
    config["reservedSystemCPUs"] = cpus;
  }
  if (needs_memory_manager(spec)) {
    config["memoryManagerPolicy"] = "Static";
    if (config["reservedMemory"].is_null()) {
      Quantity sum;
      for (const std::string& amount : memory) {
        sum = sum + Quantity::parse(amount);
      }
      config["reservedMemory"][0] = {{"numaNode", 0}, {"limits", {{"memory", sum.to_string()}}}};
    }
  }
  return config;
}

// A profile spells a size as the kernel's command line does: 1G is 1Gi, and 64k is 64Ki.
DeclaredPool profile_pool(const Tree& entry, const Tree& default_size) {
  const Tree& written = entry.contains("size") ? member(entry, "size") : default_size;
  std::string name = text_of(written);
  std::ranges::replace(name, 'k', 'K');
  const auto size = page_size_of(fmt::format("hugepages-{}i", name));
  if (!size) {
    throw Error("spec.hugepages.pages: {} is not a size such as 2M or 1G",
                printable(written.is_string() ? text_of(written) : "a missing size"));
  }
  const auto number = [&](const char* key, std::int64_t largest) {
    const Tree& value = member(entry, key);
    if (!value.is_null() && (!value.is_number_integer() || value < 0 || value > largest)) {
      throw Error("spec.hugepages.pages: {} must be a whole number from 0 to {}", key, largest);
    }
    return value.is_null() ? std::nullopt : std::optional(value.get<std::int64_t>());
  };
  const auto node = number("node", kLargestDeclaredNode);
  const auto most = std::min(kLargestPageCount, (Bytes{1} << 56) / size->bytes);
  return {*size, number("count", most).value_or(0),
          node ? std::optional(static_cast<NodeId>(*node)) : std::nullopt};
}

DeclaredPools profile_pools(const Tree& spec) {
  DeclaredPools declared;
  const Tree& hugepages = member(spec, "hugepages");
  const Tree& pages = member(hugepages, "pages");
  if (!pages.is_null() && !pages.is_array()) {
    throw Error("spec.hugepages.pages must be a list");
  }
  for (const Tree& entry : pages) {
    const DeclaredPool pool = profile_pool(entry, member(hugepages, "defaultHugepagesSize"));
    if (std::ranges::any_of(declared.pools, [&](const DeclaredPool& other) {
          return other.size == pool.size && other.node == pool.node;
        })) {
      throw Error("spec.hugepages.pages has {} twice for the same nodes", pool.size.name());
    }
    declared.pools.push_back(pool);
  }
  for (const Tree& argument : member(spec, "additionalKernelArgs")) {
    declared.more_on_boot_line |= text_of(argument).contains("hugepages=");
  }
  return declared;
}

}  // namespace

Launch kubelet_config_launch(const Tree& resource, const std::string& origin) {
  const Tree& spec = member(resource, "spec");
  const Tree& config = member(spec, "kubeletConfig");
  if (!config.is_null() && !config.is_object()) {
    throw Error("spec.kubeletConfig must be a map");
  }
  return machine_config_launch(config, member(spec, "autoSizingReserved") == true, origin);
}

Launch performance_profile_launch(const Tree& profile, const std::string& origin) {
  try {
    Launch launch = machine_config_launch(profile_kubelet_config(profile), false, origin);
    launch.pools = profile_pools(member(profile, "spec"));
    return launch;
  } catch (const Error& error) {
    throw Unreadable("its PerformanceProfile is not valid: {}", error.what());
  }
}

}  // namespace hugeward
