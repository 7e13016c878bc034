find_package(CLI11 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(isobit-harness ${sources})
isobit_group_sources(isobit-harness)
target_link_libraries(isobit-harness PRIVATE isobit_plan CLI11::CLI11)
target_include_directories(isobit-harness PRIVATE ..)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

# A test for each kernel that has all three bodies. Its cases are named NAME or NAME/VARIANT.
file(GLOB bodies CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src/kernels ${PROJECT_SOURCE_DIR}/src/kernels/*/simd.cpp
     ${PROJECT_SOURCE_DIR}/src/kernels/*/bodies.cpp)
# These work on a decoder's frames, and tests/kernels compares their bodies.
list(FILTER bodies EXCLUDE REGEX "^(fields|prores)/")
foreach(body ${bodies})
  get_filename_component(kernel ${body} DIRECTORY)
  add_test(NAME harness.${kernel} COMMAND isobit-harness --case "${kernel}?(/*)")
endforeach()

add_test(NAME harness.spirv COMMAND isobit-harness --spirv)

if(TARGET isobit-sycl)
  add_test(NAME harness.sycl COMMAND isobit-harness --body sycl*)
  set_tests_properties(harness.sycl PROPERTIES ENVIRONMENT SYCL_CACHE_PERSISTENT=1)
endif()
