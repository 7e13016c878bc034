// What the parts of the module share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <isobit/isobit.hpp>

namespace isobit::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void bind_jobs(nb::module_& module);
void bind_results(nb::module_& module);
void bind_frames(nb::module_& module);

// Any text may hold a path, which need not be UTF-8.
inline std::string from_python(const nb::bytes& text) { return {text.c_str(), text.size()}; }

inline nb::object to_python(std::string_view text) {
  PyObject* made = PyUnicode_DecodeFSDefaultAndSize(text.data(), static_cast<Py_ssize_t>(text.size()));
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

inline nb::tuple to_python(const std::vector<std::string>& lines) {
  nb::list list;
  for (const std::string& line : lines) list.append(to_python(line));
  return nb::tuple(list);
}

inline nb::tuple to_python(isobit_strings lines) { return to_python(api::strings(lines)); }

}  // namespace isobit::python
