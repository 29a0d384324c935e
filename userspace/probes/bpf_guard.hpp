#pragma once

#include "hugeward/guard.h"
#include "kernel/kernel.hpp"
#include "probes/bpf_map.hpp"
#include "probes/probe_set.hpp"
#include "probes/vma_iterator.hpp"

namespace hugeward {

class BpfGuard final : public KernelGuard {
 public:
  // Throws unless every probe that the guard rests on works.
  BpfGuard(const ProbeSet& probes, const Kernel& kernel);

  void set_reserved(PageSize size, const std::map<NodeId, Pages>& reserved) override;
  GuardGroups groups() const override;
  void set_groups(const GuardGroups& groups) override;
  std::set<CgroupId> known_pods() const override;
  std::size_t most_known_pods() const override { return HW_GUARD_PODS; }
  void add_pod(CgroupId cgroup) override { pods_.set(cgroup, settings_.at(0).pods); }
  void remove_pod(CgroupId cgroup) override { pods_.erase(cgroup); }
  void adopt_promises() override { adoption_.run(kernel_.processes(), {}); }
  GuardRefusals refusals() const override;

 private:
  const ProbeSet& probes_;
  const Kernel& kernel_;
  BpfMap<std::uint32_t, hw_guard_settings> settings_;
  BpfMap<CgroupId, CgroupId> pods_;
  VmaIterator adoption_;
};

}  // namespace hugeward
