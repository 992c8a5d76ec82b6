# Stands in for the top CMakeLists.txt, so that test_wheel.py packs an existing build instead of compiling again.
cmake_minimum_required(VERSION 3.25)
project(prebuilt LANGUAGES NONE)
install(SCRIPT ${EXISTING_BUILD}/cmake_install.cmake)
include(../../../cmake/Wheel.cmake)
