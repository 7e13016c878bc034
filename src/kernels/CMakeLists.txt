isobit_layer(kernels USES wave)
target_link_libraries(isobit_kernels PUBLIC PkgConfig::hwy)
# Keep SSE4, AVX2, AVX-512 and NEON, and the scalar target that Highway always builds.
set(targets "HWY_SSE4|HWY_AVX2|HWY_AVX3|HWY_NEON|HWY_EMU128|HWY_SCALAR|HWY_BASELINE_NEON")
target_compile_options(isobit_kernels PUBLIC "-DHWY_DISABLED_TARGETS=~(${targets})")
# The kernels that gain from VNNI are also built for AVX-512 as of Ice Lake and Zen 4.
set_source_files_properties(targets.cpp adm/simd.cpp vif/simd.cpp PROPERTIES COMPILE_OPTIONS
  "-UHWY_DISABLED_TARGETS;-DHWY_DISABLED_TARGETS=~(HWY_AVX3_DL|${targets});-DHWY_WANT_AVX3_DL")
