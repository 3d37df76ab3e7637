include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/offpack-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/offpack-add-images.cmake)
