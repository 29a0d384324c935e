// Finds the kernel's record of a pool.
#include "common/pools.h"

SEC("syscall")
int find_pool(struct hw_pool_query* query) {
  query->hstate = (__u64)pool_of(inode_of_descriptor(query->fd));
  return 0;
}
