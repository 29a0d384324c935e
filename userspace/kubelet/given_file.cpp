#include "kubelet/given_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "kubelet/config_file.hpp"
#include "kubelet/openshift.hpp"
#include "kubelet/rancher.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

constexpr std::string_view kKubeadmGroup = "kubeadm.k8s.io/";
constexpr std::size_t kEmbeddedFileLimit = 16;

std::string kind_of(const Tree& resource) { return text_of(member(resource, "kind")); }

// What a file holds, with its lists and ConfigMaps unpacked.
class Contents {
 public:
  explicit Contents(const std::vector<Tree>& documents) {
    for (const Tree& document : documents) {
      const bool list = kind_of(document).ends_with("List") && !member(document, "items").empty();
      for (const Tree& resource : list ? member(document, "items") : Tree::array({document})) {
        sort(resource);
        if (kind_of(resource) == "ConfigMap") {
          unpack(member(resource, "data"));
        }
      }
    }
  }

  const std::vector<Tree>& settings() const { return settings_; }
  // kubeadm's InitConfiguration and JoinConfiguration.
  const std::vector<Tree>& registrations() const { return registrations_; }
  const std::set<std::string>& other_kinds() const { return other_kinds_; }

 private:
  void sort(const Tree& resource) {
    const std::string kind = kind_of(resource);
    if (kind == "KubeletConfiguration" || kind == "KubeletConfig" || kind == "PerformanceProfile") {
      settings_.push_back(resource);
    } else if (kind == "InitConfiguration" || kind == "JoinConfiguration") {
      registrations_.push_back(resource);
    } else if (!kind.empty()) {
      other_kinds_.insert(kind == "Config" ? "Config (a kubeconfig)" : printable(kind));
    }
  }

  void unpack(const Tree& data) {
    for (const Tree& value : data) {
      const std::string text = text_of(value);
      if (text.contains("KubeletConfig") || text.contains("PerformanceProfile") ||
          text.contains(kKubeadmGroup)) {
        if (++embedded_files_ > kEmbeddedFileLimit) {
          throw Unreadable("its ConfigMaps hold more than {} files", kEmbeddedFileLimit);
        }
        for (const Tree& resource : parse_documents(text)) {
          sort(resource);
        }
      }
    }
  }

  std::vector<Tree> settings_;
  std::vector<Tree> registrations_;
  std::set<std::string> other_kinds_;
  std::size_t embedded_files_ = 0;
};

// kubeletExtraArgs is a map up to v1beta3, and a list of names and values from v1beta4 on.
Arguments extra_arguments(const Tree& registration) {
  const Tree& extra = member(member(registration, "nodeRegistration"), "kubeletExtraArgs");
  Arguments arguments;
  for (const auto& entry : extra.items()) {
    const Tree name = extra.is_object() ? Tree(entry.key()) : member(entry.value(), "name");
    const Tree& value = extra.is_object() ? entry.value() : member(entry.value(), "value");
    if (!name.is_string() || !(value.is_string() || value.is_null())) {
      throw Unreadable("each of kubeletExtraArgs needs a name, and a value that is a string");
    }
    arguments.push_back(fmt::format("--{}={}", text_of(name), text_of(value)));
  }
  return arguments;
}

Launch kubeadm_launch(const Contents& contents, const std::string& origin) {
  Launch launch{.name = origin};
  if (!contents.registrations().empty() ||
      contents.other_kinds().contains("ClusterConfiguration")) {
    launch.base.cgroup_driver = {"systemd", "kubeadm's default"};
  }
  if (contents.settings().empty()) {
    apply_main_fields(launch.base, Tree::object(), origin);
  } else {
    apply_main_fields(launch.base, require_configuration(contents.settings().front()), origin);
  }
  std::set<Arguments> flags;
  for (const Tree& registration : contents.registrations()) {
    if (contents.settings().empty() && kind_of(registration) == "JoinConfiguration") {
      throw Unreadable(
          "a JoinConfiguration takes its KubeletConfiguration from the cluster, so add that as a "
          "second document");
    }
    flags.insert(launch.arguments = extra_arguments(registration));
    launch.all_arguments &= member(registration, "patches").empty();
  }
  if (flags.size() > 1) {
    throw Unreadable("it has several different kubeletExtraArgs; give one machine's");
  }
  return launch;
}

[[noreturn]] void turn_away(const std::string& what) {
  throw Unreadable(
      "{}, and a kubelet's settings are in a KubeletConfiguration, a KubeletConfig, a "
      "PerformanceProfile, or a file of kubeadm, k3s or RKE2",
      what);
}

Launch launch_from(const Contents& contents, const Tree& first, const std::string& origin) {
  const std::vector<Tree>& settings = contents.settings();
  if (settings.size() > 1) {
    std::vector<std::string> names;
    names.reserve(settings.size());
    for (const Tree& resource : settings) {
      const std::string name = printable(text_of(member(member(resource, "metadata"), "name")));
      names.push_back(kind_of(resource) + (name.empty() ? "" : " " + name));
    }
    throw Unreadable("it holds {}; give one of them", fmt::join(names, ", "));
  }
  if (settings.empty() && contents.registrations().empty()) {
    if (!contents.other_kinds().empty()) {
      turn_away(fmt::format("its kind is {}", fmt::join(contents.other_kinds(), ", ")));
    }
    turn_away(first.is_structured() ? "it is YAML without a kind" : "it is plain text");
  }
  const std::string kind = settings.empty() ? "" : kind_of(settings.front());
  if (kind == "KubeletConfig") {
    return kubelet_config_launch(settings.front(), origin);
  }
  return kind == "PerformanceProfile" ? performance_profile_launch(settings.front(), origin)
                                      : kubeadm_launch(contents, origin);
}

// Only a file that is meant for a kubelet is the kubelet's to refuse.
Tree first_document(const std::string& text) {
  try {
    return parse_document(text);
  } catch (const Unreadable&) {
    throw;
  } catch (const Error& error) {
    if (text.contains("KubeletConfig")) {
      throw;
    }
    throw Unreadable("it is neither YAML nor JSON: {}", error.what());
  }
}

Launch resources_launch(const std::string& text, const Tree& first, const std::string& origin) {
  if (const Tree& configz = member(first, "kubeletconfig"); configz.is_object()) {
    Launch launch{.name = origin};
    apply_fields(launch.base, configz, origin);  // it includes the defaults
    return launch;
  }
  std::optional<Contents> contents;
  try {
    contents.emplace(parse_documents(text));
  } catch (const Error& error) {
    throw Unreadable("{}", error.what());
  }
  if (first.is_null() && contents->settings().empty() && contents->registrations().empty() &&
      contents->other_kinds().empty()) {
    throw Error("it is empty");
  }
  Launch launch = launch_from(*contents, first, origin);
  note_repeated_key(launch.base, text, origin);
  return launch;
}

}  // namespace

Launch given_launch(const std::string& text, const RootedPath& file, const std::string& root,
                    FileLog& files) {
  const std::string origin = printable(file.path);
  Tree first;
  about_file(origin, [&] { first = first_document(text); });
  if (is_rancher_config(first)) {
    return rancher_launch_from(first, file, root, files);
  }
  Launch launch{.name = origin};
  if (is_meant_for_kubelet(first) && !text.contains(kKubeadmGroup)) {
    apply_config(launch.base, text, ConfigRole::main, origin);
  } else {
    about_file(origin, [&] { launch = resources_launch(text, first, origin); });
  }
  launch.root = root;
  return launch;
}

}  // namespace hugeward
