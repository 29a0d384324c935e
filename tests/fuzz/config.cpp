#include "kubelet/config_file.hpp"
#include "kubelet/given_file.hpp"
#include "planning.hpp"

void hugeward::fuzz(const std::string& input) {
  FileLog files;
  const std::string nowhere = "/dev/null";  // no path in the input leads anywhere below it
  Settings settings = given_launch(input, {nowhere, "file"}, nowhere, files).base;
  require_a_sound_plan(settings);
  apply_config(settings, input, ConfigRole::drop_in, "drop-in");
}
