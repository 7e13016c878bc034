# A toolchain file for programs that run on any Linux with glibc 2.28 or later. ISOBIT_CARRY is the prefix that
# scripts/portable-libraries has filled.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ISOBIT_CARRY)
set(CMAKE_C_COMPILER ${ISOBIT_CARRY}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${ISOBIT_CARRY}/bin/x86_64-conda-linux-gnu-g++)

# The system gives only headers that need no library, such as Vulkan's and Python's.
set(CMAKE_CXX_FLAGS_INIT "-idirafter /usr/include")
set(CMAKE_FIND_ROOT_PATH ${ISOBIT_CARRY} ${ISOBIT_CARRY}/x86_64-conda-linux-gnu/sysroot)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
list(APPEND CMAKE_PREFIX_PATH ${ISOBIT_CARRY})
set(ENV{PKG_CONFIG_LIBDIR} ${ISOBIT_CARRY}/lib/pkgconfig)

# Each file has a private copy of the C++ library, which never meets that of the process.
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-static-libstdc++ -Wl,--exclude-libs,ALL,-rpath-link,${ISOBIT_CARRY}/lib")
endforeach()
