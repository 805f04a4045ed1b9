cmake_minimum_required(VERSION 3.25)
project(booth VERSION 0.2.0 LANGUAGES C CXX)

option(BOOTH_TESTS "Build the tests" ON)
option(BOOTH_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Contraction is off so that generated data has the same bits on every machine.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
                    $<$<BOOL:${BOOTH_WERROR}>:-Werror>)
# GCC 12 raises these falsely, in its own <string> and in Clang's headers.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-nonnull>")
include_directories(${PROJECT_SOURCE_DIR})

find_path(FMT_HEADERS fmt/core.h REQUIRED)
include_directories(SYSTEM ${FMT_HEADERS})
find_package(Threads REQUIRED)

# booth_part(NAME FOLDER [DEPENDENCY...]): one library from the sources under FOLDER. The
# dependencies are all that the part may use; docs/architecture.md has the table.
function(booth_part name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(sources)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC ${ARGN})
  else()
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${ARGN})
  endif()
endfunction()

add_subdirectory(spool)
add_subdirectory(compiler)
add_subdirectory(runtime)
if(BOOTH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
