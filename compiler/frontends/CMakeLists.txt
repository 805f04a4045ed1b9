# The front ends, and what they need at run time under lib/booth: device headers, precompiled and not.

# Names that programs include for what booth_cuda.h already has.
set(empty_headers
    builtin_types.h cuda.h cuda_device_runtime_api.h cuda_profiler_api.h cuda_runtime.h
    cuda_runtime_api.h device_atomic_functions.h device_functions.h device_launch_parameters.h
    driver_types.h host_defines.h math_functions.h sm_20_atomic_functions.h vector_functions.h
    vector_types.h)
foreach(name ${empty_headers})
  file(CONFIGURE OUTPUT ${BOOTH_LIBRARY_DIR}/include/${name}
       CONTENT "// Every CUDA source starts with booth_cuda.h, which has all of this.\n")
endforeach()
foreach(name device_functions.h hip_runtime_api.h hip_vector_types.h math_functions.h)
  file(CONFIGURE OUTPUT ${BOOTH_LIBRARY_DIR}/include/hip/${name} CONTENT "#include \"hip_runtime.h\"\n")
endforeach()

foreach(header ${BOOTH_DEVICE_HEADERS})
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/compiler ${header})
  add_custom_command(OUTPUT ${BOOTH_LIBRARY_DIR}/${name} DEPENDS ${header} COMMENT "Copying ${name}"
                     COMMAND ${CMAKE_COMMAND} -E copy ${header} ${BOOTH_LIBRARY_DIR}/${name})
  list(APPEND copied_headers ${BOOTH_LIBRARY_DIR}/${name})
endforeach()

# Kernels include the system's C and C++ headers, from where Clang would find them.
execute_process(COMMAND ${BOOTH_CLANG} -print-resource-dir OUTPUT_VARIABLE resources
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_COMMAND} -E env --unset=CPATH --unset=CPLUS_INCLUDE_PATH
                        ${BOOTH_CLANG} -x c++ -E -v /dev/null
                OUTPUT_QUIET ERROR_VARIABLE search COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE ".*<\\.\\.\\.> search starts here:\n (.*)\nEnd of search list.*" "\\1" search "${search}")
string(REPLACE "\n " ";" system_folders "${search}")

# -O2 is for the IR that it makes Clang emit; no pass is run.
set(shared_arguments
    -triple nvptx64-nvidia-cuda -target-cpu sm_75 -target-feature +ptx80 -O2 -ffp-contract=on
    -debug-info-kind=line-tables-only -dwarf-version=4 -fdebug-compilation-dir=/ -fgnuc-version=4.2.1
    -discard-value-names -disable-free -fno-builtin-printf -ferror-limit 20 -nostdsysteminc -nobuiltininc)
set(cuda_arguments
    -x cuda -fcuda-is-device -aux-triple x86_64-pc-linux-gnu -fcuda-allow-variadic-functions
    -fcxx-exceptions -fexceptions -fno-threadsafe-statics -internal-isystem ${resources}/include/cuda_wrappers)
foreach(folder ${system_folders})
  cmake_path(NORMAL_PATH folder)
  list(APPEND cuda_arguments -internal-isystem ${folder})
endforeach()
set(opencl_arguments -x cl -fdeclare-opencl-builtins -internal-isystem ${resources}/include)

# With its sources embedded, a precompiled header survives moving the build folder.
foreach(standard 17 20)
  set(precompiled ${BOOTH_LIBRARY_DIR}/cuda${standard}.pch)
  add_custom_command(
    OUTPUT ${precompiled}
    COMMAND ${BOOTH_CLANG} -cc1 ${shared_arguments} ${cuda_arguments} -std=gnu++${standard}
            -fmodules-embed-all-files -emit-pch -o ${precompiled}
            -include ${BOOTH_LIBRARY_DIR}/include/booth_cuda.h ${BOOTH_LIBRARY_DIR}/include/cuda.h
    DEPENDS ${copied_headers} ${BOOTH_CLANG}
    COMMENT "Precompiling the CUDA headers for C++${standard}")
  list(APPEND precompiled_headers ${precompiled})
endforeach()
add_custom_target(booth_device_headers DEPENDS ${precompiled_headers})

set(math_header ${PROJECT_SOURCE_DIR}/compiler/include/booth_math.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${math_header})
execute_process(COMMAND ${BOOTH_CLANG} -x c -E -P -w "-D__attribute__(...)=" ${math_header}
                OUTPUT_VARIABLE declarations COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[A-Za-z0-9_]+\\(" math_functions "${declarations}")
string(REPLACE "(" "" math_functions "${math_functions}")
list(SORT math_functions)

foreach(name shared_arguments cuda_arguments opencl_arguments math_functions)
  list(JOIN ${name} "\", \"" joined)
  set(${name}_text "\"${joined}\"")
endforeach()
configure_file(build_settings.h.in build_settings.h @ONLY)

booth_part(booth_frontends ${CMAKE_CURRENT_SOURCE_DIR} booth_module booth_clang)
target_include_directories(booth_frontends PRIVATE ${PROJECT_BINARY_DIR})
