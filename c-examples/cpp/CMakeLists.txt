# cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.13)
project(cyanea_example CXX)

find_package(cyanea 0.1 REQUIRED)

add_executable(example main.cpp)
target_link_libraries(example PRIVATE cyanea::cyanea)

add_executable(example_static main.cpp)
target_link_libraries(example_static PRIVATE cyanea::static)
