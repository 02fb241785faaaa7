cmake_minimum_required(VERSION 3.22)
project(kmodel VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Occupancy and roofline models of CUDA kernels, checked against counters")

option(KMODEL_STATIC "Link third-party libraries statically, so that the programs run anywhere" ON)
option(KMODEL_WERROR "Treat warnings as errors" OFF)
option(KMODEL_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(KMODEL_TESTS "Build the tests" OFF)
option(KMODEL_FUZZ "Build the tests' fuzzers with libFuzzer; needs clang" OFF)
option(KMODEL_PYTHON "Build the Python package; pip and the tests turn this on" ${KMODEL_TESTS})
set(KMODEL_CUDA AUTO CACHE STRING "Build the parts that measure: ON, OFF or AUTO")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(CMAKE_INSTALL_LIBDIR lib) # the same under every prefix, so that an installation can be moved
include(GNUInstallDirs)
include(cmake/Flags.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)

# The build tree has the layout of an installation, so kmodel finds its helpers in the same way.
set(KMODEL_HELPER_DIR lib/kmodel)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# km_folder(NAME FOLDER...): the static library km_NAME, from the C files in and below them.
function(km_folder name)
  list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources EXCLUDE REGEX /main\\.c$)
  add_library(km_${name} STATIC ${sources})
  target_link_libraries(km_${name} PRIVATE km_flags)
endfunction()

km_folder(support support)
target_link_libraries(km_support PUBLIC dep::iberty dep::iniparser dep::unistring dep::xxhash m)
include(cmake/Devices.cmake)

km_folder(core model devices)
target_link_libraries(km_core PRIVATE km_device_table)
target_link_libraries(km_core PUBLIC km_support dep::gsl)

km_folder(cli analysis cli collector/run formats plots views)
file(GLOB page_files CONFIGURE_DEPENDS views/page/*.html views/page/*.css views/page/*.js)
km_embed(km_cli km_page_files ${page_files})
km_embed(km_cli km_rule_files ${PROJECT_SOURCE_DIR}/examples/remote-memory.ini)
target_link_libraries(km_cli PUBLIC km_core dep::archive dep::elf dep::lz4
                      dep::sqlite3 dep::yajl dep::z dep::zstd Threads::Threads)

add_executable(kmodel cli/main.c)
target_link_libraries(kmodel PRIVATE km_cli km_flags)
km_link_whole(kmodel)
install(TARGETS kmodel)

include(cmake/Library.cmake)
include(cmake/Cuda.cmake)
include(cmake/Packaging.cmake)
if(KMODEL_PYTHON)
  include(cmake/Python.cmake)
endif()

if(KMODEL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
