#include "media/hardware/trial.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/sha256.h"
#include "engine/channel.h"
#include "engine/qualify.h"
#include "kernels/psnr/psnr.h"

namespace isobit::media {

Trial::Trial(const Hardware& hardware, const AVCodecParameters& stream, const Format& format)
    : device_(hardware.device()) {
  std::string identity = fmt::format(
      "{}\n{}\n{}\n{}\n{} {} {}\n", hardware.name(), device_.info().name, device_.info().driver,
      av().avcodec_version(), av().avcodec_get_name(stream.codec_id), stream.profile, format.describe());
  identity.append(stream.extradata, stream.extradata + stream.extradata_size);
  if (!cache_folder().empty()) verdict_ = cache_folder() / "verdicts" / sha256(identity);
}

bool Trial::has_passed() const {
  std::error_code ignored;
  return std::filesystem::is_regular_file(verdict_, ignored);
}

void Trial::judge(std::span<const Frame> expected, std::span<const engine::DeviceFrame> given,
                  ThreadPool& pool) const {
  const Format& format = expected.front().picture.format;
  const kernels::Psnr witness(true);
  if (const std::optional<std::string> reason = engine::disqualify(device_, witness, format, pool)) {
    throw Error("its frames cannot be checked: {}", *reason);
  }
  engine::Job job;
  engine::Channel channel(device_, {{&witness}}, engine::shape_for({&witness}, format, 1, 1), pool);
  for (size_t i = 0; i < expected.size(); ++i) {
    job = {expected[i], {}, {given[i]}};
    channel.load({&job, 1});
    channel.launch();
    channel.wait();
    const std::span<const uint64_t> errors = channel.sums(0);
    if (std::ranges::count(errors, 0) == std::ssize(errors)) continue;
    throw Error("its frame {} differs from the software decoder's (squared errors {}, {} and {})", i,
                errors[0], errors[1], errors[2]);
  }
  try {
    std::error_code ignored;
    std::filesystem::create_directories(verdict_.parent_path(), ignored);
    if (!verdict_.empty()) write_file(verdict_, "pass\n");
  } catch (const InputError&) {
    // The next run tries it again.
  }
}

}  // namespace isobit::media
