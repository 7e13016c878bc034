// isobit._native: the library's calls, as python/isobit/_native.pyi types them.
#include "binding.h"

namespace isobit::python {
namespace {

void raise_in_python(const std::exception_ptr& thrown, void* /*unused*/) try {
  std::rethrow_exception(thrown);
} catch (const api::Error& error) {
  const nb::object type = nb::module_::import_("isobit._errors").attr("of_status")(int{error.status()});
  PyErr_SetObject(type.ptr(), to_python(error.what()).ptr());
}

}  // namespace

// NOLINTNEXTLINE(performance-*): nanobind's own signature.
NB_MODULE(_native, module) {
  // Devices are kept for the life of the process.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_in_python);
  module.def("version", isobit_version);
  bind_jobs(module);
  bind_results(module);
  bind_frames(module);
}

}  // namespace isobit::python
