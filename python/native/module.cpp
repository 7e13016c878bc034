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

nb::list list_metrics() {
  nb::list all;
  for (const isobit_metric_info& one : api::metrics()) {
    all.append(nb::make_tuple(one.name, one.alias, one.description, one.better, one.version,
                              to_python(one.series), to_python(one.options), to_python(one.defaults),
                              to_python(one.ranges)));
  }
  return all;
}

nb::list list_models() {
  nb::list all;
  for (const isobit_known_model& one : api::models())
    all.append(nb::make_tuple(one.name, to_python(one.short_names), one.sha256, one.installed != 0));
  return all;
}

}  // namespace

// NOLINTNEXTLINE(performance-*): nanobind's own signature.
NB_MODULE(_native, module) {
  // Devices are kept for the life of the process.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_in_python);
  module.def("version", isobit_version);
  module.def("metrics", list_metrics);
  module.def("models", list_models);
  bind_jobs(module);
  bind_results(module);
  bind_frames(module);
}

}  // namespace isobit::python
