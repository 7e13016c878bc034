# The libraries that a wheel or the portable archive carries. ISOBIT_CARRY comes with cmake/portable.cmake.
if(ISOBIT_CARRY)
  # The program loads these at run time. They come with all that they need, but for glibc.
  set(ISOBIT_CARRIED libavcodec libavformat libavutil libavif libheif liblcms2)
  set(ISOBIT_NOT_CARRIED "^(ld-linux.*|lib(c|dl|gcc_s|m|pthread|rt))[.]so")
else()
  # Such a wheel is for the system that builds it, whose OpenSSL and Expat get its fixes.
  set(ISOBIT_NOT_CARRIED "^(ld-linux.*|lib(c|crypto|dl|expat|gcc_s|m|pthread|rt|stdc[+]+|z))[.]so")
endif()

# Installs them in `folder`, and has `users` find them there. All those paths are within the prefix.
function(isobit_install_carried component folder notices users)
  find_program(patchelf patchelf REQUIRED NO_CACHE)
  install(CODE "set(PROGRAM [[$<TARGET_FILE:isobit>]])
                set(PATCHELF [[${patchelf}]])
                set(CARRY [[${ISOBIT_CARRY}]])
                set(LOADED [[${ISOBIT_CARRIED}]])
                set(LEFT_OUT [[${ISOBIT_NOT_CARRIED}]])
                set(FOLDER [[${folder}]])
                set(NOTICES [[${notices}]])
                set(USERS [[${users}]])" COMPONENT ${component})
  install(SCRIPT ${PROJECT_SOURCE_DIR}/cmake/bundle.cmake COMPONENT ${component})
  install(FILES ${PROJECT_SOURCE_DIR}/NOTICES.md DESTINATION ${notices} COMPONENT ${component})
  if(ISOBIT_CARRY)
    install(DIRECTORY ${ISOBIT_CARRY}/notices/ DESTINATION ${notices} COMPONENT ${component})
  endif()
endfunction()
