# The Python package's binding to libkmodel. One build serves every CPython from 3.10 on.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
set(package ${PROJECT_BINARY_DIR}/python/kmodel)

add_library(km_python MODULE python/native.c)
set_target_properties(km_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)
target_include_directories(km_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(km_python PRIVATE kmodel::kmodel km_flags)

if(SKBUILD)
  install(TARGETS km_python DESTINATION .)
else()
  # The build tree has the package too, for PYTHONPATH=BUILD/python.
  file(GLOB modules CONFIGURE_DEPENDS python/kmodel/*.py)
  file(MAKE_DIRECTORY ${package})
  foreach(path IN LISTS modules CMAKE_RUNTIME_OUTPUT_DIRECTORY)
    cmake_path(GET path FILENAME name)
    file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
