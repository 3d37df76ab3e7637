file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(offpack ${sources})
target_link_libraries(offpack PRIVATE offpack_toolchain_static PkgConfig::OFFPACK_ELF PkgConfig::OFFPACK_CODECS ${CMAKE_DL_LIBS})
install(TARGETS offpack)
