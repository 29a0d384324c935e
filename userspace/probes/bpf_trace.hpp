#pragma once

#include "kernel/kernel.hpp"
#include "probes/probe_set.hpp"

namespace hugeward {

class BpfTrace final : public KernelTrace {
 public:
  // Throws unless every probe that the filter needs works.
  BpfTrace(const ProbeSet& probes, const Kernel& kernel);

  void choose_pid(int pid) override;
  void choose_cgroup(CgroupId cgroup) override;
  void choose_children(const std::function<void()>& start) override;
  void set_running(bool running) override;
  TraceSummary summary() const override;

 private:
  const ProbeSet& probes_;
  const Kernel& kernel_;
};

}  // namespace hugeward
