find_package(GTest REQUIRED)
include(GoogleTest)
include(${PROJECT_SOURCE_DIR}/cmake/shared_test.cmake)

set(ISOBIT_SHARED ${PROJECT_SOURCE_DIR}/../shared CACHE PATH "The folder of conformance clips and models")

add_library(test_support STATIC support/support.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PRIVATE ISOBIT_SHARED="${ISOBIT_SHARED}"
                           ISOBIT_SHADER_CACHE="${PROJECT_BINARY_DIR}/cache")
target_link_libraries(test_support PUBLIC isobit_base GTest::gmock_main GTest::gmock GTest::gtest)

# Devices of the tests' own, which make frames to import.
add_library(test_producers STATIC support/egl_producer.cpp support/vulkan_producer.cpp)
target_include_directories(test_producers SYSTEM PUBLIC ${VULKAN_HEADERS})
target_link_libraries(test_producers PUBLIC isobit_fabric test_support)
target_compile_options(test_producers PRIVATE -O0)

# tests/<layer>/*_test.cpp make the program test_<layer>.
foreach(layer ${ISOBIT_LAYERS})
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(sources)
    add_executable(test_${layer} ${sources})
    isobit_group_sources(test_${layer})
    target_link_libraries(test_${layer} PRIVATE isobit_${layer} test_support)
    if(layer MATCHES "^(media|score|pack|report)$")
      target_sources(test_${layer} PRIVATE support/ffmpeg_log.cpp)
    endif()
    # Test code gains nothing from optimisation, and builds much faster without.
    target_compile_options(test_${layer} PRIVATE -O0)
    if(layer STREQUAL "base")
      target_precompile_headers(test_base PRIVATE ${ISOBIT_COMMON_HEADERS} <gmock/gmock.h> <gtest/gtest.h>)
    else()
      target_precompile_headers(test_${layer} REUSE_FROM test_base)
    endif()
    gtest_discover_tests(test_${layer} TEST_PREFIX ${layer}. DISCOVERY_MODE PRE_TEST
                         PROPERTIES ENVIRONMENT ISOBIT_VULKAN_VALIDATE=1)
  endif()
endforeach()
# fmt leaves __OPTIMIZE__ defined at -O0, so GCC picks forms of the intrinsics that compile only when optimised.
set_source_files_properties(engine/powers_bodies.cpp kernels/vif_test.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
target_compile_definitions(test_pack PRIVATE ISOBIT_SAMPLE_PACKAGE="${CMAKE_CURRENT_SOURCE_DIR}/packages/format-1")

target_link_libraries(test_score PRIVATE isobit_isa)
target_link_libraries(test_fabric PRIVATE test_producers)
target_link_libraries(test_api PRIVATE test_producers)

add_subdirectory(api/sycl_producer)
add_subdirectory(arm)
add_subdirectory(bench)
add_subdirectory(cli)
add_subdirectory(conformance)
add_subdirectory(fuzz)
add_subdirectory(harness)
add_subdirectory(install)
add_subdirectory(meter/nvml)
add_subdirectory(libvmaf)
add_subdirectory(python)
add_subdirectory(libvpx)
add_subdirectory(translators)
