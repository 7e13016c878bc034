isobit_layer(costs USES engine meter)
target_link_libraries(isobit_costs PRIVATE nlohmann_json::nlohmann_json)

# A table of costs is stale once the kernels' sources have changed.
file(GLOB_RECURSE bodies CONFIGURE_DEPENDS ../kernels/*.cpp ../kernels/*.h ../wave/*.cpp ../wave/*.h)
add_custom_command(
  OUTPUT kernels_hash.inc DEPENDS ${bodies} ${PROJECT_SOURCE_DIR}/cmake/hash_files.cmake
  COMMAND ${CMAKE_COMMAND} "-DFILES=${bodies}" -DOUTPUT=kernels_hash.inc -P ${PROJECT_SOURCE_DIR}/cmake/hash_files.cmake
  VERBATIM)
add_custom_target(kernels_hash DEPENDS kernels_hash.inc)
add_dependencies(isobit_costs kernels_hash)
set_source_files_properties(store.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
