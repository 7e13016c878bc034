isobit_layer(wave USES base)
find_path(SPIRV_HEADERS spirv/unified1/spirv.hpp REQUIRED)
target_include_directories(isobit_wave SYSTEM PRIVATE ${SPIRV_HEADERS})
