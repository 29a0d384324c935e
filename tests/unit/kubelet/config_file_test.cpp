#include "kubelet/config_file.hpp"

#include <gmock/gmock.h>

#include "fake_host.hpp"
#include "kubelet/files.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

Settings settings_in(const std::string& text, ConfigRole role = ConfigRole::main) {
  Settings settings;
  apply_config(settings, text, role, "FILE");
  return settings;
}

std::string complaint_about(const std::string& text) {
  try {
    settings_in(text);
  } catch (const Unreadable& error) {
    return std::string("unreadable: ") + error.what();
  } catch (const Error& error) {
    return std::string("refused: ") + error.what();
  }
  return "";
}

std::string each_line(const std::string& text, const std::string& before,
                      const std::string& after) {
  std::string result;
  for (const auto line : split(text, '\n')) {
    result += fmt::format("{}{}{}\n", before, line, after);
  }
  return result;
}

TEST(ConfigFile, ReadsYaml) {
  const Settings settings = settings_in(sample("config.yaml"));
  EXPECT_EQ(settings.system.amounts,
            (SettingMap{{"cpu", {"1", "FILE"}}, {"memory", {"1Gi", "FILE"}}}));
  EXPECT_EQ(settings.system.cgroup.value, "/system.slice");
  EXPECT_EQ(settings.reserved_on(1).at("memory").to_string(), "512Mi");
  EXPECT_EQ(settings.eviction_hard.size(), 1);
  EXPECT_TRUE(settings.is_static());
}

TEST(ConfigFile, ReadsEveryWayOfSavingIt) {
  const std::string yaml = sample("config.yaml");
  const std::string json = sample("config.json");
  std::string old_mac = yaml;
  std::ranges::replace(old_mac, '\n', '\r');
  std::string utf16 = "\xff\xfe";
  for (const char letter : yaml) {
    utf16 += {letter, '\0'};
  }
  for (const std::string& text :
       {json, each_line(json, "\t", "\r"), "\xef\xbb\xbf" + json, "# a comment\n" + json,
        each_line(yaml, "", "\r"), each_line(yaml, "  ", "  # why"), "\xef\xbb\xbf" + yaml,
        "---\n" + yaml + "---\nkind: Other\n", utf16, old_mac, yaml + "unknownField: [1, 2]"}) {
    EXPECT_TRUE(settings_in(text) == settings_in(yaml)) << text;
  }
}

TEST(ConfigFile, FollowsAliasesAndMergeKeys) {
  const Settings settings =
      settings_in(config_of("systemReserved: &both {cpu: 500m, memory: 1Gi}\n"
                            "kubeReserved: {<<: *both, memory: 2Gi}"));
  EXPECT_EQ(settings.kube.amounts,
            (SettingMap{{"cpu", {"500m", "FILE"}}, {"memory", {"2Gi", "FILE"}}}));
}

TEST(ConfigFile, TheKubeletTakesNoOtherKindOfFile) {
  EXPECT_THAT(complaint_about("kind: KubeletConfig\nspec: {}"), StartsWith("refused"));
  EXPECT_THAT(complaint_about("{\"kubeletconfig\":" + sample("config.json") + "}"),
              StartsWith("refused"));
}

TEST(ConfigFile, AQuoteThatIsNeverClosedIsRefused) {
  for (const std::string quote : {"\"", "'"}) {
    EXPECT_THAT(complaint_about(config_of("staticPodPath: " + quote + "/a\nmaxPods: 1")),
                HasSubstr("never closed"));
  }
}

TEST(ConfigFile, NotesWhatTheKubeletIgnores) {
  const Settings settings = settings_in(
      config_of("SystemReserved: {}\nmaxPods: 1\nmaxPods: 2\nreservedMemory: [{numanode: 1}]"));
  EXPECT_THAT(settings.ignored,
              testing::ElementsAre(Setting{"the first of two maxPods", "FILE"},
                                   Setting{"SystemReserved, which is not systemReserved", "FILE"},
                                   Setting{"numanode, which is not numaNode or limits", "FILE"}));
}

TEST(ConfigFile, HasDefaultThresholdsUnlessItNamesOthers) {
  const auto has_default = [](const std::string& fields) {
    return settings_in(config_of(fields)).eviction_hard.contains("memory.available");
  };
  EXPECT_TRUE(has_default(""));
  EXPECT_TRUE(has_default("evictionHard:"));
  EXPECT_FALSE(has_default("evictionHard: {}"));
  EXPECT_FALSE(has_default("evictionHard: {nodefs.available: 5%}"));
  EXPECT_TRUE(
      has_default("evictionHard: {nodefs.available: 5%}\nmergeDefaultEvictionSettings: yes"));
}

TEST(ConfigFile, SaysWhyTheKubeletWouldRefuseIt) {
  EXPECT_EQ(complaint_about(config_of("systemReserved: {cpu: 1}")),
            "refused: FILE: systemReserved.cpu must be a string: put 1 in quotes");
  EXPECT_THAT(complaint_about(config_of("a: [1\nb: 2")), StartsWith("refused: FILE: line 4"));
  EXPECT_THAT(complaint_about("# nothing\n"), HasSubstr("empty"));
  EXPECT_THAT(complaint_about("kind: Config"), HasSubstr("kubeconfig"));
  for (const char* fields :
       {"systemReserved: [a]", "reservedMemory: {a: b}", "reservedMemory: [{numaNode: '0'}]",
        "reservedMemory: [{limits: {memory: 1GB}}]", "cgroupsPerQOS: 'true'",
        "reservedSystemCPUs: 0", "enforceNodeAllocatable: pods", "a: &a [*a]", "<<: 1"}) {
    EXPECT_THAT(complaint_about(config_of(fields)), StartsWith("refused")) << fields;
  }
}

TEST(ConfigFile, ADropInIgnoresCaseButRefusesARepeatedKey) {
  const std::string upper = config_of("SystemReserved: {memory: 1Gi}");
  EXPECT_TRUE(settings_in(upper).system.amounts.empty());
  EXPECT_TRUE(settings_in(upper, ConfigRole::drop_in).system.amounts.contains("memory"));
  const std::string twice = config_of("kubeReserved: {cpu: 1m}\nkubeReserved: {pid: 1k}");
  EXPECT_EQ(settings_in(twice).kube.amounts, (SettingMap{{"pid", {"1k", "FILE"}}}));
  EXPECT_THROW(settings_in(twice, ConfigRole::drop_in), Error);
}

TEST(ConfigFile, StopsAtItsLimits) {
  std::string bomb = "l0: &l0 [x, x]\n";
  for (int level = 1; level < 30; ++level) {
    bomb += fmt::format("l{0}: &l{0} [*l{1}, *l{1}, *l{1}, *l{1}]\n", level, level - 1);
  }
  EXPECT_THAT(complaint_about(config_of(bomb)),
              StartsWith("unreadable: cannot read FILE: with its aliases"));
  const std::string long_text = "a: &a " + std::string(100'000, 'x') + "\nb: [*a,*a,*a,*a,*a,*a]";
  EXPECT_THAT(complaint_about(config_of(long_text)), StartsWith("unreadable"));
  const std::string deep = std::string(5000, '[') + std::string(5000, ']');
  EXPECT_THAT(complaint_about(deep), HasSubstr("deeper than 32"));
  EXPECT_THAT(complaint_about(config_of("a: " + deep)), HasSubstr("deeper than 32"));
  EXPECT_EQ(complaint_about(config_of("a: " + std::string(31, '[') + std::string(31, ']'))), "");
}

}  // namespace
}  // namespace hugeward
