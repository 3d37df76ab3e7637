file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(offpack_objects OBJECT ${sources})
target_link_libraries(offpack_objects PRIVATE PkgConfig::OFFPACK_CODECS Threads::Threads)
target_compile_options(offpack_objects PRIVATE -ffunction-sections -fdata-sections)

add_library(offpack_shared SHARED $<TARGET_OBJECTS:offpack_objects>)
add_library(offpack_static STATIC $<TARGET_OBJECTS:offpack_objects>)
foreach(library offpack_shared offpack_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME offpack)
  target_link_libraries(${library} PRIVATE PkgConfig::OFFPACK_CODECS Threads::Threads)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
endforeach()
set_target_properties(offpack_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/offpack.map)
target_link_options(offpack_shared PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/offpack.map LINKER:--gc-sections)

install(TARGETS offpack_shared offpack_static)
install(FILES offpack.h TYPE INCLUDE)
