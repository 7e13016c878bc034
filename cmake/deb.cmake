# CPack makes one Debian package, for the release of Debian or Ubuntu that it is built on.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The isobit project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "video quality scores with the same bits on every CPU and GPU")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "isobit computes VMAF, SSIM, SSIMULACRA 2, PSNR, CAMBI and more.
This package has the program, the library and its headers.")
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_STRIP_FILES ON)

# Nothing that would stand in for libvmaf, and no SYCL module, whose run-time library Debian lacks.
set(CPACK_COMPONENTS_ALL program library development manual debian)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)

# dpkg-shlibdeps finds what is linked. FFmpeg is loaded at run time, in the major versions of its headers.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(loaded "")
foreach(library libavformat libavcodec libavutil)
  string(REGEX MATCH "^[0-9]+" major "${ffmpeg_${library}_VERSION}")
  if(library STREQUAL libavutil)
    list(APPEND loaded ${library}${major})
  else()
    list(APPEND loaded "${library}${major} | ${library}-extra${major}")
  endif()
endforeach()
# So are the libraries of stills.
if(stills_libavif_VERSION VERSION_LESS 1)
  list(APPEND loaded libavif15)
else()
  list(APPEND loaded libavif16)
endif()
list(APPEND loaded "libheif1 (>= 1.15)" liblcms2-2)
# From libheif 1.16 on, Debian packs its decoders apart.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libheif-plugin-libde265 | libheif1 (<< 1.16)")
list(JOIN loaded ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcurl4, libvulkan1")

include(CPack)
