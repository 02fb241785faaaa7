# The tests of the parts that need the CUDA toolkit.
if(NOT KMODEL_HAS_CUDA)
  return()
endif()

find_library(KMODEL_CUPTI_LIBRARY cupti REQUIRED NO_DEFAULT_PATH
             PATHS ${CUDAToolkit_LIBRARY_DIR} ${KMODEL_CUPTI_INCLUDE_DIR}/../lib64
                   ${KMODEL_CUPTI_INCLUDE_DIR}/../lib)
set(standin ${CMAKE_CURRENT_BINARY_DIR}/standin)

# With LD_LIBRARY_PATH set to that folder, a machine has a GPU. See standin/standin.h.
add_library(standin_driver SHARED standin/driver_devices.c standin/driver_functions.c
            standin/driver_graphs.c standin/driver_launches.c standin/driver_memory.c)
target_link_libraries(standin_driver PUBLIC km_flags km_cuda_headers Threads::Threads m
                      ${CMAKE_DL_LIBS})
set_target_properties(standin_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

add_library(standin_cupti MODULE standin/cupti_profiler.c standin/cupti_trace.c)
target_link_libraries(standin_cupti PRIVATE standin_driver ${KMODEL_CUPTI_LIBRARY})
set_target_properties(standin_cupti PROPERTIES OUTPUT_NAME cupti SUFFIX .so.standin)

add_executable(standin_program standin/program.c)
target_link_libraries(standin_program PRIVATE standin_driver)
set_target_properties(standin_program PROPERTIES OUTPUT_NAME program)

set_target_properties(standin_driver standin_cupti standin_program PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${standin} RUNTIME_OUTPUT_DIRECTORY ${standin})

add_executable(test_schedule cupti/test_schedule.c ${PROJECT_SOURCE_DIR}/collector/run/metrics.c
               ${PROJECT_SOURCE_DIR}/model/metrics/registry.c)
target_link_libraries(test_schedule PRIVATE km_cuda ${cmocka_LIBRARY})
target_compile_definitions(test_schedule PRIVATE KMODEL_CUPTI_LIBRARY="${KMODEL_CUPTI_LIBRARY}")
set_target_properties(test_schedule PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME cupti/test_schedule COMMAND test_schedule)

if(KMODEL_SANITIZE)
  foreach(program kmodel-cuda standin_program test_schedule)
    target_sources(${program} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/standin/shallow_dlopen.c)
    target_link_options(${program} PRIVATE LINKER:--export-dynamic-symbol=dlopen)
  endforeach()
endif()

# The programs of gpu/run.
set(gpu ${CMAKE_CURRENT_BINARY_DIR}/gpu)
add_executable(gpu_judge gpu/judge.c)
target_link_libraries(gpu_judge PRIVATE km_cli km_flags)
set_target_properties(gpu_judge PROPERTIES OUTPUT_NAME judge RUNTIME_OUTPUT_DIRECTORY ${gpu})

add_custom_command(OUTPUT ${gpu}/known DEPENDS gpu/known.cu
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${gpu}
                   COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${KMODEL_GPU_CODE} -std=c++17
                           -Xcompiler=-static-libstdc++,-static-libgcc -L${CUDAToolkit_LIBRARY_DIR}
                           ${CMAKE_CURRENT_SOURCE_DIR}/gpu/known.cu -o ${gpu}/known)

# The folder gpu-kit holds all that gpu/run needs on a machine with only a driver and ncu.
set(kit ${PROJECT_BINARY_DIR}/gpu-kit)
file(REAL_PATH ${KMODEL_CUPTI_LIBRARY} cupti)
cmake_path(GET cupti PARENT_PATH cupti_folder)
file(GLOB cupti_helpers ${cupti_folder}/libnvperf_host.so ${cupti_folder}/libnvperf_target.so)
add_custom_target(gpu-kit DEPENDS ${gpu}/known
                  COMMAND ${CMAKE_COMMAND} -E make_directory ${kit}/bin ${kit}/cupti
                  COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_BINARY_DIR}/bin/kmodel ${kit}/bin
                  COMMAND ${CMAKE_COMMAND} -E copy_directory ${helpers} ${kit}/${KMODEL_HELPER_DIR}
                  COMMAND ${CMAKE_COMMAND} -E copy ${gpu}/known $<TARGET_FILE:gpu_judge> ${kit}
                  COMMAND ${CMAKE_COMMAND} -E copy ${cupti} ${cupti_helpers} ${kit}/cupti)
add_dependencies(gpu-kit kmodel kmodel-cuda kmodel-inject kmodel-kernels gpu_judge)
add_custom_target(gpu_known ALL DEPENDS ${gpu}/known)
