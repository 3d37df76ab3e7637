cmake_minimum_required(VERSION 3.20)
project(driver C)

find_package(offpack 1.0 REQUIRED)
add_executable(driver driver.c)
target_link_libraries(driver PRIVATE offpack::toolchain)
