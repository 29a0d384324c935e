find_package(GTest REQUIRED)

# unit/<layer>/ is the GoogleTest suite of that layer. The target unit_tests builds them all.
add_custom_target(unit_tests)
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(layer IN LISTS suites)
  file(GLOB sources CONFIGURE_DEPENDS unit/${layer}/*.cpp)
  if(sources)
    add_executable(${layer}_test ${sources})
    target_include_directories(${layer}_test PRIVATE unit)
    target_compile_definitions(${layer}_test PRIVATE TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
    # Optimising test bodies, or preparing them for a fuzzer, takes far longer than running them.
    target_compile_options(${layer}_test PRIVATE -O0 -U_FORTIFY_SOURCE
                           $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=fuzzer-no-link>)
    target_link_libraries(${layer}_test PRIVATE ${layer} GTest::gmock_main)
    if(layer STREQUAL model)
      target_precompile_headers(model_test PRIVATE ${common_headers} <gmock/gmock.h>)
    else()
      target_precompile_headers(${layer}_test REUSE_FROM model_test)
    endif()
    add_dependencies(unit_tests ${layer}_test)
    add_test(NAME ${layer} COMMAND ${layer}_test)
  endif()
endforeach()

target_link_libraries(probes_test PRIVATE bpf_side)

# tools/<name>.cpp and tools/<name>/ are programs that the guest tests drive.
file(GLOB tools CONFIGURE_DEPENDS tools/*)
foreach(tool IN LISTS tools)
  cmake_path(GET tool STEM name)
  file(GLOB sources CONFIGURE_DEPENDS tools/${name}.cpp tools/${name}/*.cpp)
  if(sources)
    add_executable(${name} ${sources})
    # A sanitizer's own memory would disturb the tests of limits.
    target_compile_options(${name} PRIVATE -fno-sanitize=all)
    target_link_options(${name} PRIVATE -fno-sanitize=all)
  endif()
endforeach()

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_subdirectory(fuzz)
endif()
