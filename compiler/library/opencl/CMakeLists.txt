# opencl.bc: the OpenCL C built-ins that are more than an instruction or a math function.
file(GLOB parts CONFIGURE_DEPENDS *.inc)
set(library ${BOOTH_LIBRARY_DIR}/opencl.bc)
add_custom_command(
  OUTPUT ${library}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${BOOTH_LIBRARY_DIR}
  COMMAND ${BOOTH_CLANG} -cc1 -triple nvptx64-nvidia-cuda -x c++ -std=c++20 -O1 -Wall -Werror
          -ffp-contract=on -fconvergent-functions -fnative-half-type -discard-value-names
          -no-enable-noundef-analysis -I ${PROJECT_SOURCE_DIR}/compiler/include -emit-llvm-bc
          -o ${library} ${CMAKE_CURRENT_SOURCE_DIR}/library.inc
  DEPENDS ${parts} ${BOOTH_DEVICE_HEADERS}
  COMMENT "Building the OpenCL C library")
add_custom_target(booth_opencl_library DEPENDS ${library})
