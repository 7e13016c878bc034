// package.h for C++17.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "isobit/isobit.hpp"

namespace isobit::api {

using Settings = std::vector<std::pair<std::string, std::string>>;

class Outcome : public detail::Handle<isobit_outcome, isobit_outcome_release> {
 public:
  using Handle::Handle;

  isobit_outcome_info info() const {
    return detail::describe<isobit_outcome_info>(isobit_outcome_describe, get());
  }
  bool ok() const { return info().faults.count == 0; }
};

inline std::vector<isobit_option_info> settings_of(const std::string& command) {
  std::vector<isobit_option_info> all(isobit_setting_count(command.c_str()));
  for (size_t i = 0; i < all.size(); ++i)
    all[i] = detail::describe<isobit_option_info>(isobit_setting_describe, command.c_str(), i);
  return all;
}

namespace detail {

inline Outcome run(decltype(&isobit_pack) call, const std::string& folder, const Settings& settings,
                   const Options& options) {
  std::vector<isobit_setting> given(settings.size());
  for (size_t i = 0; i < given.size(); ++i)
    given[i] = {settings[i].first.c_str(), settings[i].second.c_str()};
  BoundOptions bound(options);
  isobit_outcome* made = nullptr;
  const isobit_status status = call(bound.options.get(), folder.c_str(), given.data(), given.size(), &made);
  Outcome outcome(made);
  if (bound.thrown) std::rethrow_exception(bound.thrown);
  if (!outcome) check(status);
  return outcome;
}

}  // namespace detail

inline Outcome pack(const std::string& folder, const Settings& settings, const Options& options = {}) {
  return detail::run(isobit_pack, folder, settings, options);
}
// Faults are not thrown: ask ok().
[[nodiscard]] inline Outcome verify(const std::string& folder, const Settings& settings = {},
                                    const Options& options = {}) {
  return detail::run(isobit_verify, folder, settings, options);
}
inline Outcome unpack(const std::string& folder, const Settings& settings, const Options& options = {}) {
  return detail::run(isobit_unpack, folder, settings, options);
}
inline Outcome floor_decode(const std::string& folder, const Settings& settings = {},
                            const Options& options = {}) {
  return detail::run(isobit_floor_decode, folder, settings, options);
}

inline void create_key(const std::string& path, bool force = false) {
  check((force ? isobit_key_overwrite : isobit_key_create)(path.c_str()));
}

}  // namespace isobit::api
