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

struct Numbered {
  std::string path;
  int64_t bytes;
};

// In the order of their numbers. A gap is damage.
std::vector<Numbered> list_files(const fs::path& path, bool allow_damage, Damage& damage) {
  const Pattern pattern = Pattern::parse(path.filename()).value_or(Pattern{});
  std::map<uint32_t, int64_t> sizes;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(path.parent_path() / ".", error)) {
    const std::optional<uint32_t> number = pattern.number(entry.path().filename());
    if (number && entry.is_regular_file(error)) sizes[*number] = static_cast<int64_t>(entry.file_size());
  }
  if (sizes.empty())
    throw InputError("{}: cannot open: No such file, and no numbered files match it", path.string());
  std::vector<Numbered> files;
  uint32_t due = sizes.begin()->first;
  for (const auto& [number, bytes] : sizes) {
    if (number != due) {
      const std::string cause =
          fmt::format("damaged at frame {}: {} is missing", files.size(), pattern.name(due));
      if (!allow_damage) throw InputError("{}: {}", path.string(), cause);
      damage.add(cause);
    }
    files.push_back({path.parent_path() / pattern.name(number), bytes});
    due = number + 1;
  }
  return files;
}

class SequenceSource final : public Source {
 public:
  SequenceSource(const std::string& path, OpenOptions options)
      : options_(std::move(options)), files_(list_files(path, options_.allow_damage, damage_)) {
    // A decoder's threads work on frames side by side, and each file has one frame.
    options_.pool = nullptr;
    first_ = open(0);
    info_ = first_->info();
    info_.frame_rate = 0;
    info_.frames = std::ssize(files_);
    info_.file_bytes = 0;
    for (const Numbered& file : files_) info_.file_bytes += file.bytes;
  }

  const StreamInfo& info() const override { return info_; }
  const Damage& damage() const override { return damage_; }
  void read_chroma() override {
    options_.chroma = true;
    if (first_) first_->read_chroma();
  }
  void cancel() override { cancelled_ = true; }

  // Of every still's size, and of some stills' bytes.
  std::string fingerprint() const override {
    constexpr size_t kSampled = 64;
    std::string hashes;
    for (size_t i = 0; i < files_.size(); ++i) {
      hashes += fmt::format("{} ", files_[i].bytes);
      if (i % ceil_div(files_.size(), kSampled) != 0) continue;
      hashes += fingerprint_of(Input(files_[i].path, options_.stop, false), kFingerprintBytes / kSampled);
    }
    return sha256(hashes);
  }

  std::optional<TimedFrame> preview() override {
    return first_ && info_.still ? first_->preview() : std::nullopt;
  }

  std::optional<Sketch> sketch() override {
    if (options_.allow_damage || sketched_ == files_.size()) return std::nullopt;
    return Sketch{std::nullopt, files_[sketched_++].bytes};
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
    if (cancelled_ || next_ >= files_.size()) return std::nullopt;
    std::unique_ptr<Source> still = std::move(first_);
    if (next_ > 0 || !still) still = open(next_);
    ++next_;
    std::optional<TimedFrame> frame = still->read(pool);
    if (still->damage().count > 0)
      damage_.add(fmt::format("{} is damaged", fs::path(files_[next_ - 1].path).filename().string()));
    if (!frame) return frame;
    frame->seconds.reset();
    frame->bytes = files_[next_ - 1].bytes;
    return frame;
  } catch (const Cancelled&) {
    return std::nullopt;
  }

 private:
  std::unique_ptr<Source> open(size_t index) const { return open_source(files_[index].path, options_); }

  OpenOptions options_;
  Damage damage_;
  std::vector<Numbered> files_;
  size_t sketched_ = 0;
  std::unique_ptr<Source> first_;  // It has been opened, and so decoded, for info_.
  StreamInfo info_;
  size_t next_ = 0;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace

bool is_sequence(const std::string& path) {
  std::error_code ignored;
  return Pattern::parse(fs::path(path).filename()) && !fs::exists(fs::symlink_status(path, ignored));
}

std::vector<std::string> files_of_sequence(const std::string& path) {
  Damage damage;
  std::vector<std::string> paths;
  std::ranges::transform(list_files(path, false, damage), std::back_inserter(paths), &Numbered::path);
  return paths;
}

std::unique_ptr<Source> open_sequence(const std::string& path, const OpenOptions& options) {
  return is_sequence(path) ? std::make_unique<SequenceSource>(path, options) : nullptr;
}

}  // namespace isobit::media
