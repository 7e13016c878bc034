# ISOBIT_SANITIZE: the flags of a build with sanitizers, and the environment of its tests.
if(NOT ISOBIT_SANITIZE)
  return()
endif()

set(flags "-fsanitize=${ISOBIT_SANITIZE} -fno-sanitize-recover=all -g1")
# GCC's "undefined" leaves out floats that overflow an integer, which x86 and Arm convert differently.
if(ISOBIT_SANITIZE MATCHES "undefined")
  string(APPEND flags " -fsanitize=float-cast-overflow -D_GLIBCXX_ASSERTIONS")
  # Checking each use of a pointer doubles the time to compile, so it is kept for the layers that walk raw memory.
  set(raw "$<FILTER:$<TARGET_PROPERTY:NAME>,INCLUDE,^isobit_(base|wave|fabric|kernels|codec|cmaf)$>")
  add_compile_options("$<$<NOT:$<BOOL:${raw}>>:-fno-sanitize=null,alignment,pointer-overflow,object-size,vptr>")
endif()
foreach(language C CXX)
  # Not as compile options, since the tests build their examples with these flags too.
  string(APPEND CMAKE_${language}_FLAGS " ${flags}")
  # Instrumented code takes far longer to optimise fully. Assertions stay on.
  set(CMAKE_${language}_FLAGS_RELEASE -O1)
endforeach()

# CTest reads this before it runs anything. A report must not end with status 1, which tests take for a refusal.
file(CONFIGURE OUTPUT sanitize_options.cmake @ONLY CONTENT [[
set(ENV{ASAN_OPTIONS} "exitcode=66:suppressions='@PROJECT_SOURCE_DIR@/tests/asan.supp':$ENV{ASAN_OPTIONS}")
set(ENV{LSAN_OPTIONS} "print_suppressions=0:suppressions='@PROJECT_SOURCE_DIR@/tests/lsan.supp':$ENV{LSAN_OPTIONS}")
set(ENV{UBSAN_OPTIONS} "exitcode=66:print_stacktrace=1:$ENV{UBSAN_OPTIONS}")
set(ENV{TSAN_OPTIONS} "exitcode=66:suppressions='@PROJECT_SOURCE_DIR@/tests/tsan.supp':$ENV{TSAN_OPTIONS}")
]])
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${PROJECT_BINARY_DIR}/sanitize_options.cmake)
