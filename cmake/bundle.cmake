# Runs while a package is installed, with the variables that cmake/carry.cmake sets. Each library gets a soname of
# its own, so that it never stands in for the version that another package of the process needs.
cmake_policy(VERSION 3.22)

function(patchelf)
  execute_process(COMMAND ${PATCHELF} ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(folder ${CMAKE_INSTALL_PREFIX}/${FOLDER})
list(TRANSFORM USERS PREPEND ${CMAKE_INSTALL_PREFIX}/ OUTPUT_VARIABLE users)
list(TRANSFORM LOADED REPLACE ".+" "${CARRY}/lib/\\0.so" OUTPUT_VARIABLE loaded)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${PROGRAM} MODULES ${loaded} DIRECTORIES ${CARRY}/lib
     RESOLVED_DEPENDENCIES_VAR libraries CONFLICTING_DEPENDENCIES_PREFIX twice PRE_EXCLUDE_REGEXES ${LEFT_OUT})
# The search also finds the system's copy of some.
list(APPEND libraries ${twice_FILENAMES} ${loaded})

set(renames "")
foreach(library ${libraries})
  if(CARRY)
    get_filename_component(name ${library} NAME)
    set(library ${CARRY}/lib/${name})
  endif()
  file(REAL_PATH ${library} contents)
  execute_process(COMMAND ${PATCHELF} --print-soname ${contents} OUTPUT_VARIABLE soname
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE .so -isobit.so own ${soname})
  if(NOT own IN_LIST renames)
    file(MAKE_DIRECTORY ${folder})
    execute_process(COMMAND strip --strip-unneeded -o ${folder}/${own} ${contents} COMMAND_ERROR_IS_FATAL ANY)
    patchelf(--set-soname ${own} ${folder}/${own})
    list(APPEND users ${folder}/${own})
    list(APPEND renames --replace-needed ${soname} ${own})
  endif()
  if(NOT CARRY)
    string(REGEX MATCH "^[a-z]+" name ${soname})
    file(INSTALL /usr/share/doc/${name}-dev/copyright DESTINATION ${CMAKE_INSTALL_PREFIX}/${NOTICES}/${name} OPTIONAL)
  endif()
endforeach()

foreach(user ${users})
  get_filename_component(home ${user} DIRECTORY)
  file(RELATIVE_PATH way ${home} ${folder})
  patchelf(${renames} ${user})
  # Unlike a RUNPATH, this comes before LD_LIBRARY_PATH, and also serves what a library loads.
  patchelf(--force-rpath --set-rpath $ORIGIN/${way} ${user})
endforeach()
