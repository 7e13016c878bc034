# With ISOBIT_UNITY, as in CI, a target's sources are compiled in a few groups. A cold build then takes much
# less time, and a rebuild more. If two sources do not compile together, rename the private name that clashes.

# GCC takes any included file for a header, where a class could not hold a private type.
if(ISOBIT_UNITY)
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()

function(isobit_group_sources target)
  if(NOT ISOBIT_UNITY)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/joining.py ${sources} OUTPUT_VARIABLE groups
                  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
  foreach(source group IN ZIP_LISTS sources groups)
    if(NOT group STREQUAL "alone")
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()
