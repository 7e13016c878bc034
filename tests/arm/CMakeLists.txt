# In a build with cmake/aarch64.cmake: the program for Arm against the one for this machine.
if(NOT CMAKE_CROSSCOMPILING_EMULATOR)
  return()
endif()
set(ISOBIT_NATIVE ${PROJECT_SOURCE_DIR}/build/bin/isobit CACHE FILEPATH "The program, built for this machine")

add_test(NAME arm.harness COMMAND isobit-harness --body cpu/NEON)

list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
isobit_shared_test(arm.digests python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/digests_test.py -v)
set_property(TEST arm.digests APPEND PROPERTY ENVIRONMENT NATIVE=${ISOBIT_NATIVE} SHARED=${ISOBIT_SHARED}
             "EMULATED=${emulator} $<TARGET_FILE:isobit>")
