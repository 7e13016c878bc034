#include "media/containers/sequence.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <filesystem>
#include <map>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/integer.h"
#include "base/sha256.h"
#include "media/input_source.h"

namespace isobit::media {
namespace {

namespace fs = std::filesystem;

// A file name with %d, or with %0Nd for N digits at least.
struct Pattern {
  static std::optional<Pattern> parse(const std::string& name) {
    for (size_t at = name.find('%'); at != std::string::npos; at = name.find('%', at + 1)) {
      const size_t end = name.find_first_not_of("0123456789", at + 1);
      if (end == std::string::npos || name[end] != 'd' || end > at + 3) continue;
      Pattern pattern{name.substr(0, at), 1, name.substr(end + 1)};
      std::from_chars(&name[at + 1], &name[end], pattern.digits);
      return pattern;
    }
    return std::nullopt;
  }

  std::string name(uint32_t number) const { return fmt::format("{}{:0{}}{}", before, number, digits, after); }

  std::optional<uint32_t> number(const std::string& file) const {
    if (file.size() <= before.size() + after.size()) return std::nullopt;
    uint32_t value = 0;
    std::from_chars(&file[before.size()], &file[file.size() - after.size()], value);
    return name(value) == file ? std::optional(value) : std::nullopt;
  }

  std::string before;
  int digits = 1;
  std::string after;
};

class SequenceSource final : public Source {
 public:
  SequenceSource(const fs::path& path, Pattern pattern, OpenOptions options)
      : path_(path), pattern_(std::move(pattern)), options_(std::move(options)) {
    // A decoder's threads work on frames side by side, and each file has one.
    options_.pool = nullptr;
    const int64_t bytes = list_files();
    info_ = open(0)->info();
    info_.frame_rate = 0;
    info_.frames = std::ssize(numbers_);
    info_.file_bytes = bytes;
  }

  const StreamInfo& info() const override { return info_; }
  const Damage& damage() const override { return damage_; }
  void read_chroma() override { options_.chroma = true; }
  void cancel() override { cancelled_ = true; }

  // Of every still's size, and of some stills' bytes.
  std::string fingerprint() const override {
    constexpr size_t kSampled = 64;
    std::string hashes;
    for (size_t i = 0; i < numbers_.size(); ++i) {
      hashes += fmt::format("{} ", sizes_.at(numbers_[i]));
      if (i % ceil_div(numbers_.size(), kSampled) != 0) continue;
      hashes += fingerprint_of(Input(path_of(i), options_.stop, false), kFingerprintBytes / kSampled);
    }
    return sha256(hashes);
  }

  std::optional<Sketch> sketch() override {
    if (options_.allow_damage || sketched_ == numbers_.size()) return std::nullopt;
    return Sketch{std::nullopt, sizes_.at(numbers_[sketched_++])};
  }

  int64_t skip(int64_t frames) override {
    next_ = frames;
    return frames;
  }

  bool seek(const Landmark& landmark) override {
    next_ = landmark.frame;
    return true;
  }

  std::optional<TimedFrame> read(FramePool& pool) override try {
    if (cancelled_ || next_ >= numbers_.size()) return std::nullopt;
    const std::unique_ptr<Source> still = open(next_++);
    std::optional<TimedFrame> frame = still->read(pool);
    if (still->damage().count > 0)
      damage_.add(fmt::format("{} is damaged", pattern_.name(numbers_[next_ - 1])));
    if (!frame) return frame;
    frame->seconds.reset();
    frame->bytes = sizes_.at(numbers_[next_ - 1]);
    return frame;
  } catch (const Cancelled&) {
    return std::nullopt;
  }

 private:
  // Gives their total size.
  int64_t list_files() {
    int64_t bytes = 0;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(path_.parent_path() / ".", error)) {
      const std::optional<uint32_t> number = pattern_.number(entry.path().filename());
      if (!number || !entry.is_regular_file(error)) continue;
      numbers_.push_back(*number);
      bytes += sizes_[*number] = static_cast<int64_t>(entry.file_size());
    }
    if (numbers_.empty()) {
      throw InputError("{}: cannot open: No such file, and no numbered files match it", path_.string());
    }
    std::ranges::sort(numbers_);
    for (size_t i = 1; i < numbers_.size(); ++i) {
      if (numbers_[i] == numbers_[i - 1] + 1) continue;
      const std::string cause =
          fmt::format("damaged at frame {}: {} is missing", i, pattern_.name(numbers_[i - 1] + 1));
      if (!options_.allow_damage) throw InputError("{}: {}", path_.string(), cause);
      damage_.add(cause);
    }
    return bytes;
  }

  fs::path path_of(size_t index) const { return path_.parent_path() / pattern_.name(numbers_[index]); }
  std::unique_ptr<Source> open(size_t index) const { return open_source(path_of(index), options_); }

  fs::path path_;
  Pattern pattern_;
  OpenOptions options_;
  std::vector<uint32_t> numbers_;
  std::map<uint32_t, int64_t> sizes_;  // By number.
  size_t sketched_ = 0;
  StreamInfo info_;
  Damage damage_;
  size_t next_ = 0;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace

std::unique_ptr<Source> open_sequence(const std::string& path, const OpenOptions& options) {
  std::error_code ignored;
  std::optional<Pattern> pattern = Pattern::parse(fs::path(path).filename());
  if (!pattern || fs::exists(fs::symlink_status(path, ignored))) return nullptr;
  return std::make_unique<SequenceSource>(path, std::move(*pattern), options);
}

}  // namespace isobit::media
