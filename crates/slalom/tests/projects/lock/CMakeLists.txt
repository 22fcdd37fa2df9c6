cmake_minimum_required(VERSION 3.16)
project(lock C)

add_library(lock SHARED src/opens.c src/turns.c)
set_target_properties(lock PROPERTIES VERSION 1.2.3 SOVERSION 1)
target_compile_definitions(lock PRIVATE KEY=4242)

add_executable(door src/main.c)
target_link_libraries(door lock m)
