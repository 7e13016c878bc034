// VIF's stages. F is float, wave::F32 or Floats.

// These are Gaussians with a deviation of a fifth of their length. A scale is also made with its own filter.
inline constexpr auto kTaps17 =
    symmetric_taps<9>({0.00745626912F, 0.0142655009F, 0.0250313189F, 0.0402820669F, 0.059452612F,
                       0.0804750994F, 0.0999041051F, 0.113746069F, 0.118773833F});
inline constexpr auto kTaps9 =
    symmetric_taps<5>({0.0189780816F, 0.0558981709F, 0.120920911F, 0.192116067F, 0.224173561F});
inline constexpr auto kTaps5 = symmetric_taps<3>({0.0544886813F, 0.244201332F, 0.402619928F});
inline constexpr auto kTaps3 = symmetric_taps<2>({0.166378513F, 0.667242944F});
inline constexpr std::array<FloatTaps, FloatVif::kScales> kFilters = {kTaps17, kTaps9, kTaps5, kTaps3};

// The local means of the reference X, the distorted picture Y, and their products.
enum Moment { kX, kY, kXX, kYY, kXY, kMoments };

// libvmaf's polynomial for log2 z, with z >= 1.
template <class F>
ISOBIT_GENERIC F logarithm(F z) {
  return log2_by(
      z, std::array{-0.012671635276421F, 0.064841182402670F, -0.157048836463065F, 0.257167726303123F,
                    -0.353800560300520F, 0.480131410397451F, -0.721314327952201F, 1.442694803896991F});
}

// What a pixel adds to each FloatVif::Sum, before rounding to an integer.
template <class F>
ISOBIT_GENERIC std::array<F, FloatVif::kSums> information(const std::array<F, kMoments>& means,
                                                          F gain_limit) {
  constexpr float kNoise = 2;  // The variance of the viewer's noise.
  const F x = flushed(means[kX]);
  const F y = flushed(means[kY]);
  const F variance = means[kXX] - x * x;
  const F distorted = at_least(means[kYY] - y * y, 0);
  const F covariance = means[kXY] - x * y;

  const F signal = at_least(variance, kNoise);
  const F shared = select(min(distorted, covariance) < 1e-10F, F(0.0F), covariance);
  const F gain = shared / signal;
  const F residual = at_least(distorted - gain * shared, 0);
  const F limited = min(gain, gain_limit);
  const F kept = logarithm(limited * limited * signal / (residual + kNoise) + 1.0F);
  // Where the reference is flat it holds one bit, of which any distorted variance takes a share.
  const F numerator = select(variance < kNoise, 1.0F - distorted * (4.0F / 65025), kept);
  const F denominator = logarithm(signal * (1 / kNoise) + 1.0F);
  return {(numerator + 1.0F) * FloatVif::kOne, denominator * FloatVif::kOne};
}

struct Statistic : Stage {
  static constexpr int kInputs = 2;
  static constexpr int kColumns = kMoments;
  static constexpr int kTerms = FloatVif::kSums;

  template <class F, class In>
  ISOBIT_GENERIC std::array<F, kColumns> down(const In& in) const {
    return correlate_each(taps, [&](int k) ISOBIT_LAMBDA {
      const auto [x, y] = each<2>(in, k - radius);
      return std::array<F, kMoments>{x, y, x * x, y * y, x * y};
    });
  }

  template <class F, class In>
  ISOBIT_GENERIC std::array<F, kTerms> across(const In& in) const {
    return information(
        correlate_each(taps, [&](int k) ISOBIT_LAMBDA { return each<kMoments>(in, k - radius); }),
        in.parameter(0));
  }

  FloatTaps taps;
};

template <class Driver>
void run_stages(const FloatVif& kernel, const Format& /*format*/, Driver& driver) {
  Images pair = {driver.samples(Side::kReference), driver.samples(Side::kDistorted)};
  for (int scale = 0; scale < FloatVif::kScales; ++scale) {
    const FloatTaps taps = kFilters[scale];
    if (scale > 0)
      pair = driver.run(Blur<2, 2>{{"halve" + std::to_string(scale), radius_of(taps)}, taps}, pair);
    driver.run(Statistic{{"scale" + std::to_string(scale), radius_of(taps), {kernel.gain_limit()}}, taps},
               pair, {.word = scale * FloatVif::kSums});
  }
}
