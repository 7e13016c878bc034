add_library(nvml_stand_in MODULE stand_in.cpp)
set_target_properties(nvml_stand_in PROPERTIES CXX_VISIBILITY_PRESET default)
target_compile_options(nvml_stand_in PRIVATE -O0)
add_dependencies(test_meter nvml_stand_in)
set_property(SOURCE ../nvml_test.cpp TARGET_DIRECTORY test_meter APPEND
             PROPERTY COMPILE_DEFINITIONS ISOBIT_NVML_STAND_IN="$<TARGET_FILE:nvml_stand_in>")

# The same under NVML's own name. A program that is linked with it gets it from dlopen().
add_library(nvml_linked_stand_in SHARED stand_in.cpp)
set_target_properties(nvml_linked_stand_in PROPERTIES CXX_VISIBILITY_PRESET default OUTPUT_NAME nvidia-ml SOVERSION 1)
target_compile_options(nvml_linked_stand_in PRIVATE -O0)
target_link_libraries(test_pack PRIVATE nvml_linked_stand_in)
