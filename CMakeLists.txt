cmake_minimum_required(VERSION 4.4)
project(hugeward VERSION 0.1.0 LANGUAGES CXX)

# Asks the library, since clang uses that of whichever GCC it finds.
try_compile(has_gcc_16 SOURCE_FROM_CONTENT release.cpp
            "#include <version>\nstatic_assert(_GLIBCXX_RELEASE >= 16);\nint main() {}" NO_CACHE)
if(NOT has_gcc_16)
  message(FATAL_ERROR "hugeward needs GCC 16 or later, or clang with that GCC's libstdc++. "
                      "${CMAKE_CXX_COMPILER} (${CMAKE_CXX_COMPILER_VERSION}) is neither. "
                      "Delete ${PROJECT_BINARY_DIR}, set CXX to such a compiler, and build again. "
                      "docs/installing.md says how to get one.")
endif()

option(HUGEWARD_TESTS "Build the tests and their tools" OFF)
option(HUGEWARD_WERROR "Treat warnings as errors" OFF)
option(HUGEWARD_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
# The libraries' headers cost more to compile than a directory of our own code.
option(CMAKE_UNITY_BUILD "Compile each directory as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG -D_FORTIFY_SOURCE=3")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    -fstack-protector-strong -ffunction-sections -fdata-sections)
add_link_options(LINKER:--as-needed,--gc-sections,-z,relro,-z,now)
if(HUGEWARD_WERROR)
  add_compile_options(-Werror)
endif()
if(HUGEWARD_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

add_subdirectory(bpf)
add_subdirectory(userspace)
add_subdirectory(deploy)
if(HUGEWARD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
