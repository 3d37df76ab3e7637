# bundler/ and wrapper/ together are liboffpack-toolchain.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c ${PROJECT_SOURCE_DIR}/wrapper/*.c)
add_library(offpack_toolchain_static STATIC ${sources})
set_target_properties(offpack_toolchain_static PROPERTIES OUTPUT_NAME offpack-toolchain)
target_link_libraries(offpack_toolchain_static PUBLIC offpack_static PRIVATE PkgConfig::OFFPACK_ELF PkgConfig::OFFPACK_CODECS)
