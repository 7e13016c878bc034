# What `cmake --install` puts in place. The package files name no prefix, so the tree may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS isobit COMPONENT program)
install(TARGETS isobit_library EXPORT isobit
        LIBRARY COMPONENT library NAMELINK_COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/isobit TYPE INCLUDE COMPONENT development)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/isobit)
install(EXPORT isobit NAMESPACE isobit:: FILE isobit-config.cmake DESTINATION ${package_folder}
        COMPONENT development)
write_basic_package_version_file(isobit-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/isobit-config-version.cmake DESTINATION ${package_folder}
        COMPONENT development)

file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/isobit.pc.in isobit.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/isobit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT development)

# In the checkout's layout, so that the pages' links hold.
install(DIRECTORY docs examples TYPE DOC COMPONENT manual)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC COMPONENT manual)
install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT program)
install(FILES NOTICES.md TYPE DOC COMPONENT program)
if(ISOBIT_CARRY)
  isobit_install_carried(carried ${CMAKE_INSTALL_LIBDIR}/isobit ${CMAKE_INSTALL_DOCDIR}/notices
                         "${CMAKE_INSTALL_BINDIR}/isobit;${CMAKE_INSTALL_LIBDIR}/$<TARGET_FILE_NAME:isobit_library>")
endif()

# The program itself writes its manual page and completions, so they cannot drift from its commands.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(OUTPUT isobit.1.gz isobit.bash _isobit
                     COMMAND isobit manual > isobit.1
                     COMMAND gzip -9 --no-name --force isobit.1
                     COMMAND isobit completion bash > isobit.bash
                     COMMAND isobit completion zsh > _isobit
                     DEPENDS isobit COMMENT "Writing the manual page and completions")
  add_custom_target(isobit_manual ALL DEPENDS isobit.1.gz isobit.bash _isobit)
  install(FILES ${PROJECT_BINARY_DIR}/isobit.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT manual)
  install(FILES ${PROJECT_BINARY_DIR}/isobit.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
          RENAME isobit COMPONENT manual)
  install(FILES ${PROJECT_BINARY_DIR}/_isobit DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions
          COMPONENT manual)
  # Debian's zsh does not look there under /usr.
  install(FILES ${PROJECT_BINARY_DIR}/_isobit DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions
          COMPONENT debian EXCLUDE_FROM_ALL)
endif()

include(cmake/deb.cmake)
