// The stage of FloatMoment. It has no guard.

// As in libvmaf, a square is rounded to a float, which changes none up to a depth of 12.
struct Moments : Stage {
  static constexpr int kInputs = 2;
  static constexpr int kTerms = 8;

  template <class F, class In>
  ISOBIT_GENERIC std::array<F, kTerms> across(const In& in) const {
    const F ref = in.centre(0) + 128.0F;
    const F dis = in.centre(1) + 128.0F;
    return wide_terms(std::array<F, 4>{ref, dis, ref * ref, dis * dis});
  }
};

template <class Driver>
void run_stages(const FloatMoment& /*kernel*/, const Format& /*format*/, Driver& driver) {
  driver.run(Moments{{"moments"}}, {driver.samples(Side::kReference), driver.samples(Side::kDistorted)});
}
