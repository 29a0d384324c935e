#pragma once

#include <bpf/libbpf.h>

#include <span>

#include "hugeward/ledger.h"
#include "kernel/counts.hpp"

namespace hugeward {

// The ledger's accounts, in memory that the programs change at any moment.
class AccountTable {
 public:
  explicit AccountTable(const bpf_map* map);
  AccountTable(const AccountTable&) = delete;
  AccountTable(AccountTable&&) = delete;
  AccountTable& operator=(const AccountTable&) = delete;
  AccountTable& operator=(AccountTable&&) = delete;
  ~AccountTable();

  // See Kernel::accounts and Kernel::close_account.
  Accounts read() const;
  bool close(AccountId id, const Account& last) const;

 private:
  std::span<hw_account> entries_;
};

}  // namespace hugeward
