# compare.py builds this for itself. Here it meets the project's warnings and linter.
add_executable(libvmaf_cuda ${PROJECT_SOURCE_DIR}/bench/libvmaf_cuda.cpp)
target_link_libraries(libvmaf_cuda PRIVATE ${CMAKE_DL_LIBS})

# The program takes its models from the shared folder.
isobit_shared_test(bench.compare python3 ${CMAKE_CURRENT_SOURCE_DIR}/compare_test.py
                   ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit)
add_test(NAME bench.power COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/power_test.py)

add_executable(bench_call ${PROJECT_SOURCE_DIR}/bench/call.cpp)
target_link_libraries(bench_call PRIVATE isobit_library)
