# The front ends, and the device headers that they read from lib/booth/include.

# booth_header_names(HEADER NAME...): other names by which programs include one of our headers.
function(booth_header_names header)
  foreach(name ${ARGN})
    file(CONFIGURE OUTPUT ${BOOTH_LIBRARY_DIR}/include/${name} CONTENT "#include <${header}>\n")
  endforeach()
endfunction()
booth_header_names(
  booth_cuda.h builtin_types.h cuda_device_runtime_api.h cuda_gl_interop.h
  cuda_profiler_api.h cuda_runtime.h cuda_runtime_api.h device_atomic_functions.h device_functions.h
  device_launch_parameters.h driver_types.h host_defines.h math_functions.h sm_20_atomic_functions.h
  vector_functions.h vector_types.h)
booth_header_names(hip/hip_runtime.h hip/device_functions.h hip/hip_runtime_api.h
                   hip/hip_vector_types.h hip/math_functions.h)
booth_header_names(cooperative_groups.h cooperative_groups/reduce.h cooperative_groups/scan.h
                   hip/hip_cooperative_groups.h)
booth_header_names(
  cuda/host_libraries.h cublas.h cublasLt.h cublas_v2.h cufft.h curand.h cusolverDn.h cusparse.h
  nvToolsExt.h nvtx3/nvToolsExt.h nvtx3/nvToolsExtCudaRt.h omp.h)
booth_header_names(cuda_fp16.h hip/hip_fp16.h)
booth_header_names(cuda_bf16.h hip/hip_bf16.h)

foreach(header ${BOOTH_DEVICE_HEADERS})
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/compiler ${header})
  add_custom_command(OUTPUT ${BOOTH_LIBRARY_DIR}/${name} DEPENDS ${header} COMMENT "Copying ${name}"
                     COMMAND ${CMAKE_COMMAND} -E copy ${header} ${BOOTH_LIBRARY_DIR}/${name})
  list(APPEND copied_headers ${BOOTH_LIBRARY_DIR}/${name})
endforeach()
add_custom_target(booth_device_headers DEPENDS ${copied_headers})

# Kernels include the system's C and C++ headers, from where Clang would find them.
execute_process(COMMAND ${BOOTH_CLANG} -print-resource-dir OUTPUT_VARIABLE resources
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_COMMAND} -E env --unset=CPATH --unset=CPLUS_INCLUDE_PATH
                        ${BOOTH_CLANG} -x c++ -E -v /dev/null
                OUTPUT_QUIET ERROR_VARIABLE search COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE ".*<\\.\\.\\.> search starts here:\n (.*)\nEnd of search list.*" "\\1" search "${search}")
string(REPLACE "\n " ";" searched "${search}")
foreach(folder ${searched})
  cmake_path(NORMAL_PATH folder)
  list(APPEND system_folders ${folder})
endforeach()

set(math_header ${PROJECT_SOURCE_DIR}/compiler/include/booth_math.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${math_header})
execute_process(COMMAND ${BOOTH_CLANG} -x c -E -P -w "-D__attribute__(...)=" ${math_header}
                OUTPUT_VARIABLE declarations COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[A-Za-z0-9_]+\\(" math_functions "${declarations}")
string(REPLACE "(" "" math_functions "${math_functions}")
list(SORT math_functions)

foreach(name system_folders math_functions)
  list(JOIN ${name} "\", \"" joined)
  set(${name}_text "\"${joined}\"")
endforeach()
configure_file(build_settings.h.in build_settings.h @ONLY)

booth_part(booth_frontends ${CMAKE_CURRENT_SOURCE_DIR} booth_passes booth_clang)
target_include_directories(booth_frontends PRIVATE ${PROJECT_BINARY_DIR})
