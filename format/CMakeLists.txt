file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(offpack_objects OBJECT ${sources})
target_link_libraries(offpack_objects PRIVATE ${OFFPACK_CODECS} Threads::Threads)

offpack_add_libraries(offpack offpack offpack ${CMAKE_CURRENT_SOURCE_DIR}/offpack.map)
target_link_libraries(offpack_shared PRIVATE ${OFFPACK_CODECS} Threads::Threads)
target_link_libraries(offpack_static PRIVATE ${OFFPACK_CODECS} Threads::Threads)
