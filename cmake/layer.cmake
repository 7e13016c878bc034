# isobit_layer(NAME [USES layer...]) makes the library isobit_NAME from the current folder.
#
# A layer's headers are reached through a link of their own under the build folder, so including a
# header of a layer that is not in USES (directly or through another) fails to compile.
function(isobit_layer name)
  cmake_parse_arguments(layer "" "" "USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(isobit_${name} STATIC ${sources})
  isobit_group_sources(isobit_${name})
  if(name STREQUAL "base")
    target_precompile_headers(isobit_base PRIVATE ${ISOBIT_COMMON_HEADERS})
  else()
    target_precompile_headers(isobit_${name} REUSE_FROM isobit_base)
  endif()

  set(headers ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/${name} SYMBOLIC)
  target_include_directories(isobit_${name} PUBLIC ${headers})

  foreach(used ${layer_USES})
    if(NOT TARGET isobit_${used})
      message(FATAL_ERROR "The layer ${name} may not use ${used}, which comes after it")
    endif()
    target_link_libraries(isobit_${name} PUBLIC isobit_${used})
  endforeach()
endfunction()
