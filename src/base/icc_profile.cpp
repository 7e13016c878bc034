#include "base/icc_profile.h"

#include <mutex>
#include <set>
#include <tuple>

namespace isobit {

const IccProfile* IccProfile::intern(const IccProfile& profile) {
  const auto before = [](const IccProfile& a, const IccProfile& b) {
    return std::tie(a.to_xyz, a.curves) < std::tie(b.to_xyz, b.curves);
  };
  static std::mutex mutex;
  static std::set<IccProfile, decltype(before)> known;
  const std::lock_guard lock(mutex);
  return &*known.insert(profile).first;
}

}  // namespace isobit
