# The Python package. scikit-build-core installs the component `python` into a wheel. Any other build makes
# the package importable from build/python, out of links to its sources.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
set(Python_EXECUTABLE ${Python_EXECUTABLE} PARENT_SCOPE)

# nanobind's own sources are not held to our warnings.
get_directory_property(warnings COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
nanobind_add_module(isobit_python STABLE_ABI NB_SUPPRESS_WARNINGS
                    native/frames.cpp native/jobs.cpp native/module.cpp native/results.cpp)
isobit_group_sources(isobit_python)
target_compile_options(isobit_python PRIVATE ${warnings})
target_link_libraries(isobit_python PRIVATE isobit_library)
set(package ${CMAKE_CURRENT_BINARY_DIR}/isobit)
set_target_properties(isobit_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})

if(NOT SKBUILD)
  file(MAKE_DIRECTORY ${package})
  file(GLOB entries RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS isobit/[a-z]* isobit/*.py* isobit_*)
  foreach(entry ${entries})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${CMAKE_CURRENT_BINARY_DIR}/${entry} SYMBOLIC)
  endforeach()
  file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
  return()
endif()

# A wheel holds no links, so the library is one file, named as its soname.
set_property(TARGET isobit_library PROPERTY VERSION)
install(TARGETS isobit_python LIBRARY DESTINATION isobit COMPONENT python)
install(TARGETS isobit_library LIBRARY DESTINATION isobit/lib COMPONENT python NAMELINK_SKIP)
install(TARGETS isobit RUNTIME DESTINATION isobit/bin COMPONENT python)
file(GLOB_RECURSE licence ${nanobind_DIR}/../../nanobind-*/LICENSE)
install(FILES ${licence} DESTINATION isobit/notices/nanobind COMPONENT python)
isobit_install_carried(python isobit/lib isobit/notices
                       "isobit/bin/isobit;isobit/lib/libisobit.so.0;isobit/$<TARGET_FILE_NAME:isobit_python>")
