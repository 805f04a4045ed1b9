find_package(GTest REQUIRED)
include(GoogleTest)

booth_part(booth_test_support support booth_devices GTest::gmock)
add_dependencies(booth_test_support booth-cc)

# booth_tests(FOLDER [LIBRARY...]): one test program from the sources in FOLDER.
function(booth_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  string(REPLACE "/" "_" name test_${folder})
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} booth_test_support ${ARGN} GTest::gmock_main)
  set(programs ${programs} ${name} PARENT_SCOPE)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

# Tests build in half the time unoptimised, and spend theirs in the product.
add_compile_options(-O0)
add_compile_definitions(BOOTH_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                        BOOTH_PROGRAM_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

booth_tests(spool/base booth_base)
booth_tests(spool booth_report)
booth_tests(compiler/module booth_module)
booth_tests(compiler/frontends)
booth_tests(compiler/library mpfr)
booth_tests(compiler/simt booth_simt)
booth_tests(runtime/data booth_data)
booth_tests(runtime/deck booth_deck)
booth_tests(runtime/devices)
booth_tests(runtime/steps booth_steps)
booth_tests(runtime/scheduler booth_scheduler)
booth_tests(command booth_data booth_scheduler)
add_dependencies(test_command booth booth-cc)
find_file(GMOCK_HEADER gmock/gmock.h REQUIRED)
booth_precompile(${GMOCK_HEADER} ${programs})

option(BOOTH_FUZZERS "Build the libFuzzer programs of tests/fuzz; needs Clang" OFF)
if(BOOTH_FUZZERS)
  add_subdirectory(fuzz)
else()
  # Compiled, so that they keep up with the readers and are linted.
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
  add_library(booth_fuzzers OBJECT ${fuzzers})
endif()
