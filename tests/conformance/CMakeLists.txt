# Scores the shared clips with the program. Each fabric must give the expected values, and exactly those of
# the first fabric named.
function(isobit_conformance_test name)
  isobit_shared_test(conformance.${name} python3 ${ISOBIT_SHARED}/tools/check
                     ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit ${ISOBIT_SHARED}/conformance ${ARGN})
  # These are the longest tests, so they start first.
  set_tests_properties(conformance.${name} PROPERTIES COST 100)
endfunction()

isobit_conformance_test(cpu --fabric reference,cpu)
set(small_clips --skip *480p* --skip *1080p* --skip *2160p*)
isobit_conformance_test(emulator --fabric cpu,emulator ${small_clips})

if(TARGET isobit-sycl)
  isobit_conformance_test(sycl --fabric cpu,sycl ${small_clips})
  # Otherwise a CPU device compiles each program again for each clip.
  set_property(TEST conformance.sycl APPEND PROPERTY ENVIRONMENT SYCL_CACHE_PERSISTENT=1)
endif()

set(xpsnr_check python3 ${ISOBIT_SHARED}/tools/check ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit ${ISOBIT_SHARED}/perceptual
                --only xpsnr/*)
isobit_shared_test(conformance.xpsnr ${xpsnr_check} --fabric reference,cpu)
isobit_shared_test(conformance.xpsnr.emulator ${xpsnr_check} --fabric cpu,emulator ${small_clips} --skip *2174x1154*)

# Files as people have them: other rates, sizes, depths and tags.
isobit_shared_test(conformance.inputs python3 ${ISOBIT_SHARED}/tools/check
                   ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit ${ISOBIT_SHARED}/inputs)

# Files as they are delivered, and what must be made of them.
isobit_shared_test(conformance.deliveries python3 ${ISOBIT_SHARED}/tools/check
                   ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit ${ISOBIT_SHARED}/deliveries --only gates/*)
isobit_shared_test(conformance.colour python3 ${ISOBIT_SHARED}/tools/check ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit
                   ${ISOBIT_SHARED}/deliveries --only colour/* --only v1/* --fabric cpu,emulator)
isobit_shared_test(conformance.time python3 ${ISOBIT_SHARED}/tools/check
                   ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit ${ISOBIT_SHARED}/deliveries --fabric cpu,emulator --only time/*
                   --skip time/deinterlaced-encode --skip time/telecined-source --skip time/joined-segments)
isobit_shared_test(conformance.geometry python3 ${ISOBIT_SHARED}/tools/check ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit
                   ${ISOBIT_SHARED}/deliveries --only geometry/* --only time/deinterlaced-encode
                   --only time/interlaced-both --only time/telecined-source --fabric cpu,emulator)

isobit_shared_test(conformance.playlists python3 ${ISOBIT_SHARED}/tools/check ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit
                   ${ISOBIT_SHARED}/deliveries --only playlists/*)

isobit_shared_test(conformance.stills python3 ${ISOBIT_SHARED}/tools/check ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit
                   ${ISOBIT_SHARED}/deliveries --only stills/* --fabric cpu,emulator)

set(perceptual python3 ${ISOBIT_SHARED}/tools/check ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit ${ISOBIT_SHARED}/perceptual)
isobit_shared_test(conformance.cvvdp ${perceptual} --only cvvdp/* --fabric reference,cpu)
isobit_shared_test(conformance.cvvdp.emulator ${perceptual} --fabric cpu,emulator
                   --only cvvdp/still-odd* --only cvvdp/one-frame --only cvvdp/seeking-odd* --only cvvdp/src01*)
isobit_shared_test(conformance.butteraugli ${perceptual} --only butteraugli/* --fabric reference,cpu)
isobit_shared_test(conformance.butteraugli.emulator ${perceptual} --fabric cpu,emulator
                   --only butteraugli/bikes_61* --only butteraugli/*301x199*)

set(hdr python3 ${ISOBIT_SHARED}/tools/check ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit ${ISOBIT_SHARED}/hdr)
isobit_shared_test(conformance.hdr ${hdr} --fabric cpu)
isobit_shared_test(conformance.hdr.emulator ${hdr} --fabric cpu,emulator --only */chart-hlg)

# A few clips that cover every metric, since lavapipe takes seconds to compile a program.
set(few_clips --only v0/akiyo* --only v0/seeking-144x96 --only v1/src01* --only metrics/src01*
              --only float/src01* --only ssimulacra2/bikes_61*)
isobit_conformance_test(vulkan --fabric cpu,vulkan ${few_clips})
isobit_conformance_test(vulkan.floor --fabric cpu,vulkan ${few_clips})
set_property(TEST conformance.vulkan conformance.vulkan.floor APPEND PROPERTY ENVIRONMENT ISOBIT_VULKAN_VALIDATE=1)
set_property(TEST conformance.vulkan.floor APPEND PROPERTY ENVIRONMENT ISOBIT_FORCE_FLOOR=1)

# Each script shows one way in which an output could lose a file, garble a name or take too much memory.
# They cap the address space, which a sanitizer cannot bear.
if(NOT ISOBIT_SANITIZE)
  foreach(script report-replaces-video output-replaces-model-or-still two-reports-through-dangling-link
                 score-report-into-package unpack-drops-mode html-lost-with-stdout c1-controls-and-bad-utf8 json-memory)
    isobit_shared_test(faults.${script} ${ISOBIT_SHARED}/faults/${script} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit)
  endforeach()
endif()

# Each script shows one way in which reading could waste time or memory.
if(NOT ISOBIT_SANITIZE)
  foreach(script range-reads-master-from-start decoder-threads-not-shared)
    isobit_shared_test(faults.${script} ${ISOBIT_SHARED}/faults/${script} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit)
  endforeach()
endif()

# Each script shows one way in which a wrong score could pass without a word.
if(NOT ISOBIT_SANITIZE)
  foreach(script lost-frame-digest-by-threads mp4-cut-while-read model-member-ignored b-frames-in-avi)
    isobit_shared_test(faults.${script} ${ISOBIT_SHARED}/faults/${script} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit)
  endforeach()
  if(ISOBIT_PYTHON)
    isobit_shared_test(faults.python-clamps-silently ${CMAKE_COMMAND} -E env PYTHON=${Python_EXECUTABLE}
                       ${ISOBIT_SHARED}/faults/python-clamps-silently ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit)
  endif()
endif()
