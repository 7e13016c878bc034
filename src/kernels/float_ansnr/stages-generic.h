// The stage of FloatAnsnr. It has no guard.

// The reference's filter is (1, 2, 1) / 4 both ways. The encode's is libvmaf's 5x5 one, which is not
// separable, so each of its three kinds of column is filtered down apart. Its taps are whole numbers that add
// up to 571, which keeps both filters exact up to a depth of 11.
struct SignalAndNoise : Stage {
  static constexpr int kInputs = 2;
  static constexpr int kColumns = 4;
  static constexpr int kTerms = 4;
  static constexpr Border kBorder = {.repeats_last = true};

  template <class F, class In>
  ISOBIT_GENERIC std::array<F, kColumns> down(const In& in) const {
    const F middle = in(1, 0);
    const F inner = in(1, -1) + in(1, 1);
    const F outer = in(1, -2) + in(1, 2);
    return {in(0, 0) * 2.0F + (in(0, -1) + in(0, 1)), middle * 127.0F + inner * 52.0F + outer * 12.0F,
            middle * 52.0F + inner * 31.0F + outer * 7.0F, middle * 12.0F + inner * 7.0F + outer * 2.0F};
  }

  template <class F, class In>
  ISOBIT_GENERIC std::array<F, kTerms> across(const In& in) const {
    const F signal = (in(0, 0) * 2.0F + (in(0, -1) + in(0, 1))) * (1.0F / 16);
    const F blurred = in(1, 0) + (in(2, -1) + in(2, 1)) + (in(3, -2) + in(3, 2));
    const F noise = (signal * 571.0F - blurred) * (1.0F / 571);
    return wide_terms(std::array<F, 2>{signal * signal, noise * noise});
  }
};

template <class Driver>
void run_stages(const FloatAnsnr& /*kernel*/, const Format& /*format*/, Driver& driver) {
  driver.run(SignalAndNoise{{"signal_and_noise", 2}},
             {driver.samples(Side::kReference), driver.samples(Side::kDistorted)});
}
