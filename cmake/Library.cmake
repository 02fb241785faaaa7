# libkmodel: the occupancy and roofline arithmetic and the devices, with no GSL.
file(GLOB device_sources CONFIGURE_DEPENDS devices/*.c)
add_library(libkmodel SHARED ${device_sources} model/device.c model/occupancy/occupancy.c
            model/occupancy/tuning.c model/roofline/roofs.c
            support/error.c support/ini.c support/text.c support/units.c)
add_library(kmodel::kmodel ALIAS libkmodel)
set_target_properties(libkmodel PROPERTIES OUTPUT_NAME kmodel EXPORT_NAME kmodel
                      SOVERSION 1 INSTALL_RPATH $ORIGIN/kmodel)
target_include_directories(libkmodel INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_options(libkmodel PRIVATE -fno-semantic-interposition)

# Without support/memory.c, the link fails if an exported function could abort for lack of memory.
if(NOT sanitizers)
  target_link_options(libkmodel PRIVATE LINKER:--no-undefined)
endif()

# Distributions' static archives cannot go into a shared library, so iniparser is linked as a shared
# one. A static build installs a copy of it in a private folder.
find_library(iniparser_SHARED iniparser REQUIRED)
target_include_directories(libkmodel SYSTEM PRIVATE ${iniparser_INCLUDE_DIR} ${unistring_INCLUDE_DIR})
target_link_libraries(libkmodel PRIVATE km_device_table km_flags ${iniparser_SHARED} m)

install(TARGETS libkmodel EXPORT kmodel)
if(KMODEL_STATIC)
  file(REAL_PATH ${iniparser_SHARED} iniparser_file)
  string(REGEX MATCH "libiniparser\\.so\\.[0-9]+" iniparser_name ${iniparser_file})
  install(FILES ${iniparser_file} DESTINATION ${KMODEL_HELPER_DIR} RENAME ${iniparser_name})
endif()
install(FILES include/kmodel.h TYPE INCLUDE)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(kmodelConfigVersion.cmake COMPATIBILITY SameMajorVersion)
configure_file(cmake/kmodel.pc.in kmodel.pc @ONLY)
install(EXPORT kmodel NAMESPACE kmodel:: FILE kmodelConfig.cmake DESTINATION lib/cmake/kmodel)
install(FILES ${PROJECT_BINARY_DIR}/kmodelConfigVersion.cmake DESTINATION lib/cmake/kmodel)
install(FILES ${PROJECT_BINARY_DIR}/kmodel.pc DESTINATION lib/pkgconfig)
