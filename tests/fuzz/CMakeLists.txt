# Each fuzz_NAME.c is a program that replays corpus/NAME, or with OFFPACK_LIBFUZZER a fuzzer. See run.sh.
option(OFFPACK_LIBFUZZER "Link the fuzz targets with libFuzzer" OFF)

add_library(fuzz_harness OBJECT harness.c)
target_link_options(fuzz_harness INTERFACE LINKER:--wrap=offpack_file_open)
if(OFFPACK_LIBFUZZER)
  target_link_options(fuzz_harness INTERFACE -fsanitize=fuzzer)
else()
  target_sources(fuzz_harness PRIVATE replay.c)
endif()

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${targets})
  get_filename_component(program ${source} NAME_WE)
  string(REPLACE "fuzz_" "" name ${program})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE fuzz_harness offpack_commands)
  file(GLOB corpus CONFIGURE_DEPENDS corpus/${name}/*)
  add_test(NAME fuzz/${name} COMMAND ${program} ${corpus})
  set_tests_properties(fuzz/${name} PROPERTIES LABELS fuzz TIMEOUT 120)
endforeach()

# Fault injection replaces malloc, and so do the sanitizers.
if(NOT CMAKE_C_FLAGS MATCHES -fsanitize)
  add_subdirectory(faults)
endif()
