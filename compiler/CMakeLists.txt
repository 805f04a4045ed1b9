find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/llvm)
find_library(CLANG_LIBRARY clang-cpp HINTS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_library(LLD_ELF lldELF HINTS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_library(LLD_COMMON lldCommon HINTS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_program(BOOTH_CLANG clang HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)

add_library(booth_llvm INTERFACE)
target_include_directories(booth_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(booth_llvm INTERFACE LLVM)

add_library(booth_clang INTERFACE)
target_link_libraries(booth_clang INTERFACE ${CLANG_LIBRARY} booth_llvm)

set(BOOTH_LIBRARY_DIR ${PROJECT_BINARY_DIR}/lib/booth)
file(GLOB_RECURSE BOOTH_DEVICE_HEADERS CONFIGURE_DEPENDS include/*)

booth_part(booth_module module booth_base)
booth_part(booth_passes passes booth_module booth_llvm)
add_subdirectory(frontends)
booth_part(booth_simt simt booth_passes)
booth_part(booth_targets targets booth_simt ${LLD_ELF} ${LLD_COMMON} z zstd)

add_subdirectory(library)
add_executable(booth-cc driver/main.cpp driver/server.cpp)
target_link_libraries(booth-cc booth_frontends booth_targets)
add_dependencies(booth-cc booth_device_headers booth_opencl_library)
