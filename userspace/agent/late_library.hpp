#pragma once

namespace hugeward {

// A shared library that only the agent loads. Linking those for HTTP and TLS, with the seven that
// they need, would more than double the cost of starting any other command.
class LateLibrary {
 public:
  // It stays loaded. Throws if it is missing.
  explicit LateLibrary(const char* soname);

  // Throws if the library lacks it.
  template <typename Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));  // NOLINT(*-reinterpret-cast)
  }

 private:
  void* symbol(const char* name) const;

  void* handle_;
};

// In a struct that begins with a LateLibrary `library`: a member that points to the function
// `prefix##name`, with the type that the library's header gives it.
// NOLINTBEGIN(*-macro-usage, *-macro-parentheses)
#define HUGEWARD_LATE_FUNCTION(prefix, name) \
  decltype(prefix##name)* name = library.function<decltype(prefix##name)>(#prefix #name)
// NOLINTEND(*-macro-usage, *-macro-parentheses)

}  // namespace hugeward
