# The built-in devices: their INI files become a table, through the loader that reads users' files.
# When cross-compiling, CMAKE_CROSSCOMPILING_EMULATOR runs the program that does it.
add_executable(km_tabulate devices/tabulate/main.c devices/ini.c model/device.c)
set_target_properties(km_tabulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/embedded)
target_link_libraries(km_tabulate PRIVATE km_support km_flags)

file(GLOB device_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     devices/architectures/*.ini devices/products/*.ini)
set(device_table ${PROJECT_BINARY_DIR}/embedded/devices.c)
add_custom_command(OUTPUT ${device_table} DEPENDS km_tabulate ${device_files}
                   WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMENT "Tabulating the devices"
                   COMMAND km_tabulate ${device_table} ${device_files})
add_library(km_device_table OBJECT ${device_table})
target_link_libraries(km_device_table PRIVATE km_flags)
