# isobit-fuzz, which is built only when it is named. Clang compiles the parsers, and what takes their word, with
# coverage and sanitizers. The linker takes the rest from the layers, as the build's own compiler made them.
set(instrumented
    api/options.cpp
    base/json_extent.cpp
    cmaf/*.cpp
    codec/base_frame.cpp codec/decoder.cpp codec/entropy.cpp codec/refinement.cpp codec/stream.cpp
    compat/arguments.cpp compat/model.cpp compat/parameters.cpp compat/request.cpp
    encode/arguments.cpp encode/knob.cpp encode/target.cpp
    kernels/prores/alpha.cpp kernels/prores/packet.cpp kernels/prores/reference.cpp
    manifest/*.cpp media/containers/parts.cpp media/playlists/segment_shape.cpp
    media/containers/input.cpp media/input_source.cpp media/layout.cpp media/containers/uncompressed.cpp
    media/containers/y4m.cpp media/containers/declared_size.cpp media/containers/display_tags.cpp
    media/containers/plain_index.cpp media/containers/segment_joints.cpp media/timecode.cpp
    media/stills/icc.cpp media/stills/light.cpp media/stills/tags.cpp
    metrics/extractors/*.cpp metrics/model.cpp metrics/model_choice.cpp metrics/model_file.cpp metrics/options.cpp
    metrics/pooling.cpp metrics/recipe.cpp metrics/registry.cpp metrics/svr.cpp metrics/text.cpp metrics/totals.cpp
    pack/canonical.cpp pack/claim.cpp pack/index.cpp pack/index_text.cpp pack/receipt.cpp
    pack/score_comparison.cpp pack/statement.cpp
    costs/json.cpp costs/planner.cpp costs/table.cpp engine/placement.cpp
    report/compare.cpp report/curves.cpp report/gate.cpp report/merge.cpp report/overview.cpp report/part.cpp
    report/pchip.cpp report/stored.cpp
    isa/*assembler.cpp isa/binary.cpp isa/control.cpp isa/lift*.cpp isa/machine.cpp
    isa/module.cpp)
set(src ${PROJECT_SOURCE_DIR}/src)
list(TRANSFORM instrumented PREPEND ${src}/)
file(GLOB sources RELATIVE ${src} CONFIGURE_DEPENDS ${instrumented})

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
set(objects "")
foreach(source ${sources})
  string(REPLACE / - name ${source})
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  add_custom_command(
    OUTPUT ${object} DEPENDS ${src}/${source} DEPFILE ${object}.d COMMENT "Instrumenting ${source}"
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${ISOBIT_FUZZ_CLANG} -std=c++20 -O1 -g1 -ffp-contract=off ${sanitizers}
            -D_GLIBCXX_ASSERTIONS -I${src} -I${PROJECT_SOURCE_DIR}/include -MD -MF ${object}.d -c ${src}/${source}
            -o ${object}
    VERBATIM)
  list(APPEND objects ${object})
endforeach()

set(libraries ${ISOBIT_LAYERS})
list(REMOVE_ITEM libraries cli)
list(REVERSE libraries)
list(TRANSFORM libraries PREPEND isobit_)
list(PREPEND libraries fuzz_targets)
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/isobit-fuzz)
# A layer's object may hold a group of sources, some of which are instrumented too. The first definition wins.
add_custom_command(
  OUTPUT ${program} DEPENDS ${objects} fuzz_entry $<TARGET_OBJECTS:fuzz_entry> ${libraries}
  COMMAND ${ISOBIT_FUZZ_CLANG} ${sanitizers} ${objects} $<TARGET_OBJECTS:fuzz_entry> ${archives}
          $<TARGET_FILE:fmt::fmt> ${OPENSSL_CRYPTO_LIBRARY} ${hwy_LINK_LIBRARIES} -lexpat -ljpeg -lpng
          -Wl,--allow-multiple-definition -o ${program}
  VERBATIM)
add_custom_target(isobit-fuzz DEPENDS ${program})
