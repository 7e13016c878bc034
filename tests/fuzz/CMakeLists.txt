# docs/internals/fuzzing.md says how to use these.
add_library(fuzz_targets STATIC bitstream.cpp codec.cpp container.cpp costs.cpp model.cpp mutate.cpp options.cpp
            package.cpp playlist.cpp prores.cpp report.cpp signed.cpp still.cpp wave.cpp y4m.cpp ../codec/pieces.cpp)
target_include_directories(fuzz_targets PUBLIC ..)
target_compile_definitions(fuzz_targets PRIVATE ISOBIT_PACKAGES="${PROJECT_SOURCE_DIR}/tests/packages")
target_compile_options(fuzz_targets PUBLIC -O0)
target_link_libraries(fuzz_targets PUBLIC isobit_api isobit_compat isobit_isa)

add_executable(test_fuzz seeded_test.cpp)
target_link_libraries(test_fuzz PRIVATE fuzz_targets test_support)
gtest_discover_tests(test_fuzz TEST_PREFIX fuzz. DISCOVERY_MODE PRE_TEST)

add_library(fuzz_entry OBJECT EXCLUDE_FROM_ALL libfuzzer.cpp)
target_link_libraries(fuzz_entry PRIVATE fuzz_targets)

find_program(ISOBIT_FUZZ_CLANG clang++ DOC "The compiler that instruments and links isobit-fuzz")
if(ISOBIT_FUZZ_CLANG AND NOT ISOBIT_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  include(libfuzzer.cmake)
endif()
