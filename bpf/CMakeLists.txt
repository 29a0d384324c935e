find_program(BPF_CLANG NAMES clang clang-19 clang-18 clang-17 clang-16 clang-15 clang-14 REQUIRED)
# Ubuntu's bpftool on PATH is a wrapper that works only if the running kernel's tools are installed.
file(GLOB kernel_tools /usr/lib/linux-tools/*)
find_program(BPFTOOL bpftool HINTS ${kernel_tools} PATHS /usr/sbin /sbin REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_get_variable(libbpf_headers libbpf includedir)

# The kernel's types come from kernel.h, so nothing here depends on the kernel that builds it.
set(flags -target bpf -mcpu=v3 -O2 -g -Wall -Wextra -Wno-unused-parameter
          -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -I${PROJECT_SOURCE_DIR}/include
          -idirafter ${libbpf_headers}
          -idirafter ${CMAKE_SYSROOT}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE})
if(HUGEWARD_WERROR)
  list(APPEND flags -Werror)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.bpf.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_custom_command(
    OUTPUT ${name}.o
    COMMAND ${BPF_CLANG} ${flags} -MD -MF ${name}.d -c ${source} -o ${CMAKE_CURRENT_BINARY_DIR}/${name}.o
    DEPENDS ${source}
    DEPFILE ${name}.d
    VERBATIM)
  list(APPEND objects ${name}.o)
endforeach()

# libbpf relocates every function of an object, used or not, so each use links only what it needs.
function(skeleton name leave_out)
  list(FILTER objects EXCLUDE REGEX "^(${leave_out})")
  add_custom_command(
    OUTPUT ${name}.skel.h
    COMMAND ${BPFTOOL} gen object ${name}.bpf.o ${objects}
    COMMAND ${BPFTOOL} gen skeleton ${name}.bpf.o name ${name}_bpf > ${name}.skel.h
    DEPENDS ${objects}
    VERBATIM)
endfunction()

set(not_for_tracing "guard|census|files|ledger|mappings|page|promiser")
skeleton(observer "guard|trace|unfiltered")
skeleton(guardian "trace|unfiltered")
skeleton(tracer "${not_for_tracing}|unfiltered")
skeleton(unfiltered_tracer "${not_for_tracing}|trace")

add_library(skeleton INTERFACE observer.skel.h guardian.skel.h tracer.skel.h unfiltered_tracer.skel.h)
target_include_directories(skeleton SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
