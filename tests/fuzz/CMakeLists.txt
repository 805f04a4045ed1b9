# The parts under test are compiled again here, so that only the fuzzers carry the sanitizers.
set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS ${sanitizers}
                    -fsanitize=fuzzer-no-link)
add_link_options(${sanitizers} -fsanitize=fuzzer)

booth_part(booth_fuzzed_data ${PROJECT_SOURCE_DIR}/runtime/data booth_base ${RE2_ARCHIVE}
           ${ZLIB_ARCHIVE})
booth_part(booth_fuzzed_deck ${PROJECT_SOURCE_DIR}/runtime/deck booth_fuzzed_data ${YAML_ARCHIVE})
target_sources(booth_fuzzed_deck PRIVATE ${PROJECT_SOURCE_DIR}/spool/catalog/datasets.cpp)

add_custom_target(fuzzers)
foreach(reader deck expression npy npz settings snapshot table)
  add_executable(fuzz_${reader} ${reader}_fuzzer.cpp main.cpp ../support/scratch_folder.cpp)
  target_link_libraries(fuzz_${reader} booth_fuzzed_deck)
  add_dependencies(fuzzers fuzz_${reader})
endforeach()
