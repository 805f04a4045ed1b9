# The libraries that booth-cc links into kernels, as bitcode under lib/booth.
add_subdirectory(opencl)

# cpu-math.bc stays scalar, and keeps its rare paths behind their branches, for our own vectorizer.
file(GLOB parts CONFIGURE_DEPENDS math/*)
set(library ${BOOTH_LIBRARY_DIR}/cpu-math.bc)
add_custom_command(
  OUTPUT ${library}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${BOOTH_LIBRARY_DIR}
  COMMAND ${BOOTH_CLANG} -cc1 -triple nvptx64-nvidia-cuda -std=c++20 -O2 -Wall -Wextra -Werror
          -ffp-contract=off -fno-builtin -discard-value-names
          -mllvm -spec-exec-max-speculation-cost=0 -I ${PROJECT_SOURCE_DIR} -emit-llvm-bc
          -o ${library} ${CMAKE_CURRENT_SOURCE_DIR}/math/cpu_math.cpp
  DEPENDS ${parts} ${PROJECT_SOURCE_DIR}/compiler/include/booth_math.h ${BOOTH_CLANG}
  COMMENT "Building the CPU's math library")
add_custom_target(booth_math_library DEPENDS ${library})
add_dependencies(booth_targets booth_math_library)
