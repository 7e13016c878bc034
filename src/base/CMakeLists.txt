isobit_layer(base)
target_link_libraries(isobit_base PUBLIC fmt::fmt Threads::Threads PRIVATE OpenSSL::Crypto ${CMAKE_DL_LIBS})
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS ISOBIT_VERSION="${PROJECT_VERSION}")
list(JOIN ISOBIT_CARRIED " " carried)
set_source_files_properties(library.cpp PROPERTIES COMPILE_DEFINITIONS "ISOBIT_CARRIED=\" ${carried} \"")
# Only its headers: the library is loaded at run time.
find_path(CURL_HEADERS curl/curl.h REQUIRED)
target_include_directories(isobit_base SYSTEM PRIVATE ${CURL_HEADERS})
