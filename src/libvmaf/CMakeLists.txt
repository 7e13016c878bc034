# libvmaf.so.3, and the name `vmaf` for the program. Either would shadow Netflix's, so neither is installed
# unless it is asked for.
option(ISOBIT_INSTALL_LIBVMAF "Install libvmaf.so.3, its headers and its pkg-config file" OFF)
option(ISOBIT_INSTALL_VMAF "Install the program under the name vmaf too" OFF)
include(GNUInstallDirs)

add_library(isobit_libvmaf SHARED context.cpp cuda.cpp device_pictures.cpp models.cpp pictures.cpp scores.cpp)
isobit_group_sources(isobit_libvmaf)
target_link_libraries(isobit_libvmaf PRIVATE isobit_compat)
target_include_directories(isobit_libvmaf PUBLIC include INTERFACE include/libvmaf)
# It is never unloaded, since the drivers' threads may still call into it.
target_link_options(isobit_libvmaf PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
# It has a folder of its own, so that no program finds it by accident beside libisobit.
set(folder ${PROJECT_BINARY_DIR}/libvmaf)
set_target_properties(isobit_libvmaf PROPERTIES
  OUTPUT_NAME vmaf VERSION ${ISOBIT_LIBVMAF_VERSION} SOVERSION 3
  LIBRARY_OUTPUT_DIRECTORY ${folder} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set(to_headers ${CMAKE_CURRENT_SOURCE_DIR}/include)
configure_file(libvmaf.pc.in ${folder}/pkgconfig/libvmaf.pc @ONLY)

if(ISOBIT_INSTALL_LIBVMAF)
  install(TARGETS isobit_libvmaf LIBRARY COMPONENT libvmaf)
  install(DIRECTORY include/libvmaf TYPE INCLUDE COMPONENT libvmaf)
  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  set(to_headers "\${libdir}/${to_headers}")
  configure_file(libvmaf.pc.in libvmaf.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libvmaf.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
          COMPONENT libvmaf)
endif()

if(ISOBIT_INSTALL_VMAF)
  file(CREATE_LINK isobit ${CMAKE_CURRENT_BINARY_DIR}/vmaf SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/vmaf TYPE BIN COMPONENT program)
endif()
