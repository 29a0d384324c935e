#include "agent/late_library.hpp"

#include <dlfcn.h>

#include "model/error.hpp"

namespace hugeward {
namespace {

void* loaded(void* result) {
  if (result == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread
    throw Error("cannot load a library that serves the metrics: {}", ::dlerror());
  }
  return result;
}

}  // namespace

LateLibrary::LateLibrary(const char* soname) : handle_(loaded(::dlopen(soname, RTLD_NOW))) {}

void* LateLibrary::symbol(const char* name) const { return loaded(::dlsym(handle_, name)); }

}  // namespace hugeward
