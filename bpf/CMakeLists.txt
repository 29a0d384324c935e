find_program(BPF_CLANG NAMES clang-22 clang REQUIRED)
# Ubuntu's bpftool on PATH is a wrapper that works only if the running kernel's tools are installed.
file(GLOB kernel_tools /usr/lib/linux-tools/*)
find_program(BPFTOOL bpftool HINTS ${kernel_tools} PATHS /usr/sbin /sbin REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_get_variable(libbpf_headers libbpf includedir)

# The kernel's types come from kernel/types.h, so nothing here depends on the kernel that builds it.
set(flags -target bpf -std=gnu23 -mcpu=v3 -O2 -g -Wall -Wextra -Wno-unused-parameter
          -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -I${PROJECT_SOURCE_DIR}/include
          -I${CMAKE_CURRENT_SOURCE_DIR} -idirafter ${libbpf_headers}
          -idirafter ${CMAKE_SYSROOT}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE})
if(HUGEWARD_WERROR)
  list(APPEND flags -Werror)
endif()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.bpf.c)
foreach(source IN LISTS sources)
  string(REGEX REPLACE "(.*)/(.*)\\.bpf\\.c" "\\1_\\2" name ${source})
  add_custom_command(
    OUTPUT ${name}.o
    COMMAND ${BPF_CLANG} ${flags} -MD -MF ${name}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/${source}
            -o ${CMAKE_CURRENT_BINARY_DIR}/${name}.o
    DEPENDS ${source}
    DEPFILE ${name}.d
    VERBATIM)
  list(APPEND objects ${name}.o)
endforeach()

add_custom_command(
  OUTPUT hugeward.skel.h
  COMMAND ${BPFTOOL} gen object hugeward.bpf.o ${objects}
  COMMAND ${BPFTOOL} gen skeleton hugeward.bpf.o name hugeward_bpf > hugeward.skel.h
  DEPENDS ${objects}
  VERBATIM)

add_library(skeleton INTERFACE hugeward.skel.h)
target_include_directories(skeleton SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
