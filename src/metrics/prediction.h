// A model's scores for many frames, on all threads.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "base/thread_pool.h"
#include "metrics/model.h"

namespace isobit::metrics {

// Gives one input of one of the model's members. It is called on many threads at once.
using FeatureReader = std::function<double(size_t member, size_t input, size_t frame)>;

// The values of each of Model::series_endings(). Throws InputError, naming `source`, if one is not finite.
std::vector<std::vector<double>> predict(const Model& model, std::string_view source, size_t frames,
                                         const FeatureReader& read, ThreadPool& threads);

}  // namespace isobit::metrics
