# Each *_test.py imports the package from the build folder.
if(NOT ISOBIT_PYTHON)
  add_test(NAME python.package COMMAND ${CMAKE_COMMAND} -E echo "skipped: ISOBIT_PYTHON is off")
  set_tests_properties(python.package PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
foreach(script ${scripts})
  get_filename_component(module ${script} NAME_WE)
  add_test(NAME python.${module} COMMAND ${Python_EXECUTABLE} -B -m unittest -v ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(python.${module} PROPERTIES
                       ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache")
  set_property(TEST python.${module} APPEND PROPERTY ENVIRONMENT ISOBIT=$<TARGET_FILE:isobit>)
endforeach()
set_tests_properties(python.torch_test PROPERTIES SKIP_REGULAR_EXPRESSION "skipped 'needs PyTorch")
# Ray gives up on a node that takes 15 s to start.
set_tests_properties(python.cluster_test PROPERTIES SKIP_REGULAR_EXPRESSION "skipped 'needs Ray" RUN_SERIAL ON)

# Python is not instrumented, so the sanitizer's runtime is loaded before it, with the C++ library whose exceptions
# it intercepts. Python frees little at its exit.
if(ISOBIT_SANITIZE MATCHES "address|thread")
  string(SUBSTRING ${CMAKE_MATCH_0} 0 1 letter)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=lib${letter}san.so OUTPUT_VARIABLE runtime
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  get_directory_property(tests TESTS)
  set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT LD_PRELOAD=${runtime}:libstdc++.so.6
               LSAN_OPTIONS=detect_leaks=0)
endif()
# Ray's own threads give a thousand reports, some with no stack to know them by.
if(ISOBIT_SANITIZE MATCHES "thread")
  set_tests_properties(python.cluster_test PROPERTIES DISABLED ON)
endif()
