find_package(Python3 3.9 COMPONENTS Interpreter)
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT Python3_FOUND OR NOT CMOCKA_FOUND)
  message(WARNING "The tests need python3 and cmocka, and are left out. tests/run.sh installs them.")
  return()
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE offpack_toolchain_static PkgConfig::CMOCKA PkgConfig::OFFPACK_ELF
                        PkgConfig::OFFPACK_CODECS Threads::Threads)
  string(REPLACE "test_" "unit/" test ${name})
  add_test(NAME ${test} COMMAND ${name})
  set_tests_properties(${test} PROPERTIES LABELS unit)
endforeach()

# One test per script. Its folder is its label.
foreach(label e2e interop gpu big)
  file(GLOB scripts CONFIGURE_DEPENDS ${label}/test_*.py)
  foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    string(REPLACE "test_" "${label}/" test ${name})
    add_test(NAME ${test} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/support/run_script.py
             ${PROJECT_BINARY_DIR} ${script})
    set_tests_properties(${test} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 900)
  endforeach()
endforeach()

add_subdirectory(fuzz)
