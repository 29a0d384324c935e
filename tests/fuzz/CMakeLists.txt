# Each source here is a libFuzzer target. scripts/fuzz builds and runs them.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(fuzz_${name} PRIVATE kubelet -fsanitize=fuzzer)
endforeach()

# By file, since their layers take minutes to build.
set(parsers http/listen_address.cpp cli/flags/duration.cpp enforce/limit_notes.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/userspace/)
target_sources(fuzz_agent_text PRIVATE ${parsers})
