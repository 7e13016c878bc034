struct PowerTerms : Stage {
  static constexpr int kInputs = 2;
  static constexpr int kTerms = 3;

  template <class F, class In>
  ISOBIT_GENERIC std::array<F, kTerms> across(const In& in) const {
    const F t = in.centre(0) + 130.0F;
    const F v = in.centre(1) * (1.0F / 32);
    return {log2_of(t) * 0x1p26F, exp2_of(v) * 0x1p25F, pow_of(t, v * in.parameter(0)) * 0x1p21F};
  }
};

// The reference is read both before and after a blur, so its rows must be kept for the later reader.
template <class Driver>
void run_stages(const Powers& /*kernel*/, const Format& /*format*/, Driver& driver) {
  static constexpr auto kTaps = symmetric_taps<3>({0.0625F, 0.25F, 0.375F});
  const Image reference = driver.samples(Side::kReference);
  const Images blurred =
      driver.run(Blur<2>{{"blur", 2}, kTaps}, {reference, driver.samples(Side::kDistorted)});
  driver.run(PowerTerms{{"terms", 0, {0.25F}}}, {reference, blurred[1]});
}
