# In a build with cmake/aarch64.cmake: the program for Arm against the one for this machine.
if(NOT CMAKE_CROSSCOMPILING_EMULATOR)
  return()
endif()
set(ISOBIT_NATIVE ${PROJECT_SOURCE_DIR}/build/bin/isobit CACHE FILEPATH "The program, built for this machine")

add_test(NAME arm.harness COMMAND isobit-harness --body cpu/NEON)

# As one command, for the tests that take a program.
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
set(emulated ${CMAKE_CURRENT_BINARY_DIR}/isobit)
file(GENERATE OUTPUT ${emulated} CONTENT "#!/bin/sh\nexec ${emulator} $<TARGET_FILE:isobit> \"$@\"\n"
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)

add_test(NAME arm.pins COMMAND python3 -B ${PROJECT_SOURCE_DIR}/tests/cli/pins_test.py ${emulated} cpu)

foreach(part conformance inputs deliveries hdr perceptual package)
  isobit_shared_test(arm.${part} python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/digests_test.py -v -k test_${part})
  set_property(TEST arm.${part} APPEND PROPERTY ENVIRONMENT NATIVE=${ISOBIT_NATIVE} SHARED=${ISOBIT_SHARED}
               EMULATED=${emulated})
endforeach()
