# The parts that need the CUDA toolkit: libkmodel-inject.so, kmodel-cuda and its kernels.
# Sets KMODEL_HAS_CUDA. CUDAToolkit_ROOT chooses among toolkits.
set(KMODEL_HAS_CUDA OFF)
if(NOT KMODEL_CUDA)
  message(STATUS "Measuring with CUPTI is left out, since KMODEL_CUDA is ${KMODEL_CUDA}")
  return()
endif()

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  find_path(KMODEL_CUPTI_INCLUDE_DIR cupti_range_profiler.h NO_DEFAULT_PATH
            PATHS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
endif()
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  set(lack "no CUDA toolkit was found (CUDAToolkit_ROOT names one)")
elseif(NOT KMODEL_CUPTI_INCLUDE_DIR)
  set(lack "CUDA ${CUDAToolkit_VERSION} lacks cupti_range_profiler.h, which comes with CUPTI from "
           "CUDA 12.6 Update 2 on")
endif()
if(DEFINED lack AND KMODEL_CUDA STREQUAL AUTO)
  message(STATUS "Measuring with CUPTI is left out, since " ${lack})
  return()
elseif(DEFINED lack)
  message(FATAL_ERROR "KMODEL_CUDA is ${KMODEL_CUDA}, but " ${lack})
endif()
set(KMODEL_HAS_CUDA ON)
message(STATUS "Measuring is built with CUDA ${CUDAToolkit_VERSION}")

add_library(km_cuda_headers INTERFACE)
target_include_directories(km_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS}
                           ${KMODEL_CUPTI_INCLUDE_DIR} ${PROJECT_SOURCE_DIR}/collector/cuda/include)

# What both helpers use. It has no GSL, whose licence must not meet NVIDIA's libraries.
add_library(km_cuda STATIC
            collector/cuda/cupti_api.c collector/cuda/driver.c collector/cuda/profiler.c
            collector/cuda/schedule.c collector/cuda/spread.c collector/cuda/symbols.c
            collector/run/fields.c collector/run/gpu.c collector/run/plan.c collector/run/rank.c)
target_link_libraries(km_cuda PUBLIC km_support km_flags km_cuda_headers Threads::Threads
                      ${CMAKE_DL_LIBS})

file(GLOB inject_sources CONFIGURE_DEPENDS collector/inject/*.c)
add_library(kmodel-inject MODULE ${inject_sources})
target_link_libraries(kmodel-inject PRIVATE km_cuda)
# Its thread and its exit handler outlive any dlclose().
target_link_options(kmodel-inject PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)

add_executable(kmodel-cuda collector/cuda/calibrate.c collector/cuda/check.c
               collector/cuda/describe.c collector/cuda/locate.c collector/cuda/main.c collector/cuda/query.c)
target_link_libraries(kmodel-cuda PRIVATE km_cuda CUDA::cudart_static)

set(helpers ${PROJECT_BINARY_DIR}/${KMODEL_HELPER_DIR})
set_target_properties(kmodel-inject kmodel-cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${helpers}
                      RUNTIME_OUTPUT_DIRECTORY ${helpers} SKIP_BUILD_RPATH ON)

# Machine code for each family that this nvcc knows, and PTX for later ones. Code for sm_80 is not
# scheduled for the second FP32 pipe of sm_86, and does not load on Jetson's sm_87.
execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE known)
set(KMODEL_GPU_CODE "")
foreach(architecture 70 75 80 86 87 89 90 100 110 120)
  if(known MATCHES "sm_${architecture}\n")
    list(APPEND KMODEL_GPU_CODE -gencode=arch=compute_${architecture},code=sm_${architecture})
    set(newest ${architecture})
  endif()
endforeach()
list(APPEND KMODEL_GPU_CODE -gencode=arch=compute_${newest},code=compute_${newest}
     -Wno-deprecated-gpu-targets)

set(kernels ${PROJECT_SOURCE_DIR}/collector/cuda/kernels)
add_custom_command(OUTPUT ${helpers}/kernels.fatbin DEPENDS ${kernels}.cu ${kernels}.h
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${helpers}
                   COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --fatbin ${KMODEL_GPU_CODE}
                           -I${PROJECT_SOURCE_DIR} ${kernels}.cu -o ${helpers}/kernels.fatbin)
add_custom_target(kmodel-kernels ALL DEPENDS ${helpers}/kernels.fatbin)

install(TARGETS kmodel-inject kmodel-cuda DESTINATION ${KMODEL_HELPER_DIR})
install(FILES ${helpers}/kernels.fatbin DESTINATION ${KMODEL_HELPER_DIR})
