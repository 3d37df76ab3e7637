# Copies of offpack and of a client of its libraries, in which any one call can be made to fail. Their arenas
# ask malloc for every allocation.
add_library(faults OBJECT inject.c ${PROJECT_SOURCE_DIR}/format/core/arena.c)
target_compile_definitions(faults PRIVATE OFFPACK_SEPARATE_ALLOCATIONS)
foreach(call open64 read mmap64 write copy_file_range fchmod fsync close mkdir linkat rename renameat2)
  target_link_options(faults INTERFACE LINKER:--wrap=${call})
endforeach()

add_executable(faulty_offpack ${PROJECT_SOURCE_DIR}/tools/main.c)
add_executable(faulty_client client.c)
target_link_libraries(faulty_offpack PRIVATE faults offpack_commands)
target_link_libraries(faulty_client PRIVATE faults offpack_toolchain_static)

add_test(NAME fuzz/faults COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/support/run_script.py
         ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/test_faults.py)
set_tests_properties(fuzz/faults PROPERTIES LABELS fuzz TIMEOUT 900)
