// Checks a package, in the order of docs/internals/package-format.md.
#include <algorithm>
#include <limits>
#include <mutex>

#include "base/files.h"
#include "cmaf/pieces.h"
#include "codec/canvas.h"
#include "metrics/model.h"
#include "pack/pack.h"
#include "pack/package.h"
#include "pack/quality.h"

namespace isobit::pack {
namespace {

constexpr size_t kDecoderBudget = size_t{256} << 20;
constexpr size_t kMostExtraFiles = 1000;
constexpr const char* kBaseClaim = "the base's SSE";

void check_structure(const Folder& folder, const Rendition& rendition) {
  const std::vector<std::string> paths = rendition.paths();
  const cmaf::Header header =
      blaming(paths[0], [&] { return cmaf::read_header(folder.read(paths[0], cmaf::kMostHeaderBytes)); });
  if (!rendition.codecs.starts_with(header.type) || header.width != rendition.width ||
      header.height != rendition.height || header.timescale != rendition.timescale) {
    throw Fault(paths[0], "its codec, size or time scale is not the one in the index");
  }
  cmaf::Place place;
  int64_t start = 0;
  for (size_t i = 0; i < rendition.pieces.size(); ++i) {
    const std::string& path = paths[i + 1];
    const std::vector<cmaf::Sample> samples =
        blaming(path, [&] { return cmaf::read_piece(folder.open(path), place); });
    int64_t clock = static_cast<int64_t>(place.decode_time) - header.delay;
    int64_t earliest = std::numeric_limits<int64_t>::max();
    int64_t end = 0;
    for (const cmaf::Sample& sample : samples) {
      earliest = std::min(earliest, clock + sample.lag);
      clock += sample.duration;
      end = std::max(end, clock + sample.lag);
    }
    const Rendition::Piece& piece = rendition.pieces[i];
    if (std::ssize(samples) != piece.frames || earliest != start ||
        (i + 1 == rendition.pieces.size() && end != start + piece.duration)) {
      throw Fault(path, "its frames or times are not those in the index");
    }
    start += piece.duration;
    place.advance(samples);
  }
}

// Compares the source's proxy with the base, frame by frame.
class ProxyCheck {
 public:
  ProxyCheck(const Package& package, const Base& base, const Format& proxy, plan::Operations& operations)
      : package_(package), base_(base), proxy_(proxy), operations_(operations), original_(proxy) {}

  void take(const Frame& frame) {
    if (piece_ == base_.pieces.size()) return;
    const Base::Piece& piece = base_.pieces[piece_];
    if (!reader_) reader_ = std::make_unique<BaseReader>(package_, proxy_, piece, false, operations_);
    reader_->next();
    original_.draw(frame.picture);
    add_errors(errors_, original_.picture(), reader_->base(), operations_);
    hash_.add(frame.picture);
    if (++frames_ < piece.frames) return;
    if (std::exchange(hash_, {}).finish() != piece.proxy || errors_ != piece.sse) {
      faults.push_back(object_path(piece.object, Kind::kBase) + ": its proxy or its SSE is not the source's");
    }
    reader_.reset();
    errors_ = {};
    frames_ = 0;
    ++piece_;
  }

  std::vector<std::string> faults;

 private:
  const Package& package_;
  const Base& base_;
  Format proxy_;
  plan::Operations& operations_;
  codec::Canvas original_;
  std::unique_ptr<BaseReader> reader_;
  PictureHash hash_;
  Sse errors_{};
  size_t piece_ = 0;
  int64_t frames_ = 0;
};

class Verifier {
 public:
  Verifier(const Package& package, const Options& options, Outcome& outcome)
      : package_(package),
        index_(package.index),
        options_(options),
        outcome_(outcome),
        pool_(plan::Context::shared().threads(options.files.threads)),
        session_(options.files.fabric, options.files.placing, pool_),
        operations_(session_, pool_) {}

  void run() {
    check_files();
    if (outcome_.faults.empty()) check_contents();
    if (outcome_.faults.empty() && !options_.files.reference.empty()) attempt([&] { check_with_source(); });
    outcome_.note(operations_.steps(), operations_.fallbacks());
    outcome_.account = session_.close();
    for (const std::string& notice : session_.take_notices()) options_.notify(notice);
  }

 private:
  void attempt(const std::function<void()>& check) {
    try {
      check();
    } catch (const InputError& error) {
      const std::lock_guard lock(mutex_);
      outcome_.faults.emplace_back(error.what());
    }
  }

  void check_files() {
    attempt([&] {
      package_.folder.list([&](const std::string& path) {
        if (package_.files.contains(path) || path == kIndexFile || path == kReceiptFile || path == kClaimFile)
          return;
        if (outcome_.faults.size() < kMostExtraFiles)
          outcome_.faults.push_back(path + ": it is not in the index");
      });
    });
    std::vector<std::string> paths;
    for (const auto& [path, blob] : package_.files) paths.push_back(path);
    pool_.parallel_for(paths.size(),
                       [&](size_t i) { attempt([&] { package_.check(paths[i], operations_); }); });
    outcome_.checked.emplace_back("hashes");
  }

  // A wrong base derails a sound refinement, so a fault that the base has alone prevails.
  void check_decode(const Format& proxy, const Base::Piece& piece) {
    const auto decode = [&](bool refine) {
      for (BaseReader reader(package_, proxy, piece, refine, operations_); reader.next();) continue;
    };
    try {
      decode(true);
    } catch (const InputError&) {
      if (piece.refinement) decode(false);
      throw;
    }
  }

  void check_contents() {
    for (const auto& [path, text] : index_.write_manifests()) {
      if (blake3(text) != package_.files.at(path).blake3) {
        outcome_.faults.push_back(path + ": it is not the manifest of the index's floors");
      }
    }
    for (const Rendition& rendition : index_.renditions)
      attempt([&] { check_structure(package_.folder, rendition); });
    outcome_.checked.emplace_back("structure");
    if (!index_.base || !index_.source) return;
    const std::vector<Base::Piece>& pieces = index_.base->pieces;
    const Format proxy = index_.base->proxy_format(index_.source->format);
    const size_t lanes =
        std::clamp<size_t>(kDecoderBudget / codec::working_memory(proxy, true), 1, pool_.size());
    pool_.parallel_for(lanes, [&](size_t lane) {
      for (size_t i = lane; i < pieces.size(); i += lanes) attempt([&] { check_decode(proxy, pieces[i]); });
    });
    outcome_.checked.emplace_back("base");
  }

  // Why today's arithmetic need not give what was recorded, or "". A newer version could hide any score.
  std::string excuse(const std::string& claim, const metrics::Versions& recorded) const {
    std::string reason;
    for (const auto& [name, version] : recorded) {
      const auto ours = options_.arithmetic.find(name);
      if (ours == options_.arithmetic.end() || version > ours->second) {
        throw Fault(kIndexFile, fmt::format("checking {} needs version {} of {}, from a newer isobit", claim,
                                            version, name));
      }
      if (version < ours->second && reason.empty())
        reason =
            fmt::format("it is from version {} of {}, and this isobit has {}", version, name, ours->second);
    }
    return reason;
  }

  // What differs is a fault, unless an older arithmetic gave it.
  void note_differences(const std::string& claim, const std::string& reason,
                        const std::vector<std::string>& faults) {
    if (faults.empty()) return;
    if (reason.empty()) {
      outcome_.faults.insert(outcome_.faults.end(), faults.begin(), faults.end());
    } else {
      outcome_.unchecked.push_back(fmt::format("{}: {}", claim, reason));
    }
  }

  // One reading of the source, which checks the base on its way.
  struct Reading {
    explicit Reading(Verifier& verifier) : survey(verifier.options_.files, verifier.pool_, feed(verifier)) {}

    Survey::Proxy feed(Verifier& verifier) {
      const Index& index = verifier.index_;
      if (!index.base || !index.source) return {};
      const Format proxy = index.base->proxy_format(index.source->format);
      base = std::make_unique<ProxyCheck>(verifier.package_, *index.base, proxy, verifier.operations_);
      return {[proxy](const media::StreamInfo&) { return proxy; },
              [this](const Frame& frame) { base->take(frame); }};
    }

    std::unique_ptr<ProxyCheck> base;
    Survey survey;
  };

  void check_with_source() {
    if (!index_.source) throw Fault(kIndexFile, "it records no source, so there are no scores to check");
    const std::string old_base =
        index_.base ? excuse(kBaseClaim, {{"conform", index_.base->settings.conform}}) : "";
    const std::string old_scores =
        index_.scoring ? excuse("every score", {{"conform", index_.scoring->conform}}) : "";
    auto reading = std::make_unique<Reading>(*this);
    std::optional<RenditionScores> scores;
    try {
      if (index_.scoring) scores = rescore(*index_.scoring, index_.renditions, &reading->survey);
    } catch (const InputError& error) {
      // An older isobit scored pairs that this one refuses, such as SDR against HDR.
      const std::string& path = options_.files.reference;
      const bool is_fault = dynamic_cast<const Fault*>(&error) != nullptr;
      if (old_scores.empty() || is_fault || path == "-" || is_pipe_or_device(path)) throw;
      reading = std::make_unique<Reading>(*this);
    }
    if (!scores) reading->survey.read_all();
    check_source(*index_.source, reading->survey, !old_base.empty() || !old_scores.empty());
    if (reading->base) note_differences(kBaseClaim, old_base, reading->base->faults);
    if (index_.scoring) check_scores(*index_.scoring, scores, old_scores);
  }

  // An older isobit read fewer of the tags of compressed video and of stills.
  void check_source(const Source& recorded, Survey& survey, bool is_old) {
    Source source = survey.finish();
    if (is_old && (survey.info().compressed || survey.info().still))
      source.format.colour = recorded.format.colour;
    if (source.format != recorded.format || source.pictures != recorded.pictures ||
        source.frames != recorded.frames) {
      throw Fault(options_.files.reference, "its pictures or colour tags are not those that were packed");
    }
    outcome_.checked.emplace_back("source");
  }

  // Without the scores of all renditions together, each is scored alone.
  void check_scores(const Scoring& scoring, const std::optional<RenditionScores>& all,
                    const std::string& old) {
    const size_t unchecked = outcome_.unchecked.size();
    for (size_t i = 0; i < index_.renditions.size(); ++i) {
      const Rendition& rendition = index_.renditions[i];
      std::optional<RenditionScores> alone;
      try {
        if (!all) alone = rescore(scoring, {&rendition, 1}, nullptr);
      } catch (const InputError& error) {
        outcome_.unchecked.push_back(fmt::format("every score of {}: {}, which refuses the pair ({})",
                                                 rendition.name, old, error.what()));
      }
      if (all) compare(scoring, rendition, all->scoring, all->pieces[i], old);
      if (alone) compare(scoring, rendition, alone->scoring, alone->pieces[0], old);
    }
    if (outcome_.unchecked.size() == unchecked) outcome_.checked.emplace_back("scores");
  }

  RenditionScores rescore(const Scoring& scoring, std::span<const Rendition> renditions, Survey* survey) {
    Options options = options_;
    options.request = blaming(kIndexFile, [&] { return request_for(scoring, options_.request.models); });
    options.files.conform.reshape = reshape_of(scoring);
    options.files.session = &session_;
    try {
      require_recordable(options.request);
    } catch (const UsageError& error) {
      throw Fault(kIndexFile, error.what());
    }
    std::vector<std::string> labels;
    for (const Rendition& rendition : renditions) labels.push_back(rendition.name);
    return score_renditions(package_.folder, renditions, labels, options, survey, outcome_);
  }

  void compare(const Scoring& recorded, const Rendition& rendition, const Scoring& found,
               const std::vector<Quality>& pieces, const std::string& old) {
    // `differs` says how a piece's claim differs from what was found, or gives "".
    const auto check = [&](const std::string& claim, const std::string& reason, const auto& differs) {
      std::vector<std::string> faults;
      for (size_t n = 0; n < rendition.pieces.size(); ++n) {
        const std::string what = differs(rendition.pieces[n].quality.value_or(Quality{}), pieces[n]);
        if (what.empty()) continue;
        faults.push_back(fmt::format("{}: piece {} of {} {}",
                                     object_path(rendition.pieces[n].object, Kind::kPiece), n, rendition.name,
                                     what));
      }
      note_differences(fmt::format("{} of {}", claim, rendition.name), reason, faults);
    };
    check("the SSE", old, [](const Quality& claimed, const Quality& real) {
      return claimed.pairs == real.pairs && claimed.sse == real.sse ? ""
                                                                    : "does not have the SSE in the index";
    });
    for (size_t theirs = 0; theirs < recorded.series.size(); ++theirs) {
      const Scoring::Series& series = recorded.series[theirs];
      const std::string own = excuse(series.name, series.arithmetic);
      const std::string& reason = own.empty() ? old : own;
      const size_t ours =
          std::ranges::find(found.series, series.name, &Scoring::Series::name) - found.series.begin();
      // A series may not pass for older by naming the version of a metric that it does not depend on.
      constexpr auto kName = &metrics::Versions::value_type::first;
      if (ours == found.series.size() ||
          !std::ranges::equal(series.arithmetic, found.series[ours].arithmetic, {}, kName, kName)) {
        note_differences(fmt::format("{} of {}", series.name, rendition.name), old,
                         {fmt::format("{}: its metrics do not give {}", kIndexFile, series.name)});
        continue;
      }
      check(series.name, reason, [&](const Quality& claimed, const Quality& real) {
        if (claimed.mean[theirs] == real.mean[ours] && claimed.min[theirs] == real.min[ours])
          return std::string();
        return fmt::format("has {} {} (least {}), and the index says {} (least {})", series.name,
                           score_value(real.mean[ours]), score_value(real.min[ours]),
                           score_value(claimed.mean[theirs]), score_value(claimed.min[theirs]));
      });
    }
  }

  const Package& package_;
  const Index& index_;
  const Options& options_;
  Outcome& outcome_;
  ThreadPool& pool_;
  plan::Session session_;
  plan::Operations operations_;
  std::mutex mutex_;
};

// A file of the user's that cannot be opened is no fault of the package.
void require_inputs(const Options& options) {
  const std::string& source = options.files.reference;
  if (source.empty()) return;
  if (source != "-" && !is_pipe_or_device(source)) media::open_source(source, {.raw = options.files.raw});
  for (const std::string& model : options.request.models) {
    if (!is_pipe_or_device(model)) read_file(model, metrics::kMaxModelBytes);
  }
}

Outcome verify_once(const std::string& folder, const Options& options) {
  const std::string key = options.key.empty() ? "" : Key::read_public(options.key).public_key();
  require_inputs(options);
  Outcome outcome;
  outcome.command = "verify";
  try {
    const Package package(folder);
    outcome.receipt = package.receipt;
    outcome.index = package.index;
    outcome.trusted = !key.empty() && key == package.receipt.key;
    if (!key.empty() && !outcome.trusted) {
      throw Fault(kReceiptFile,
                  package.receipt.key.empty() ? "it is not signed" : "it is signed with another key");
    }
    if (!package.receipt.key.empty()) outcome.checked.emplace_back("signature");
    outcome.claim = package.claim;
    if (package.claim) outcome.checked.emplace_back("claim");
    Verifier(package, options, outcome).run();
  } catch (const Fault& fault) {
    outcome.faults.emplace_back(fault.what());
  }
  std::ranges::sort(outcome.faults);
  outcome.faults.erase(std::unique(outcome.faults.begin(), outcome.faults.end()), outcome.faults.end());
  return outcome;
}

bool used_device(const Outcome& outcome) {
  return std::ranges::any_of(outcome.steps, [](const auto& step) {
    return std::ranges::any_of(step.second,
                               [](const std::string& ran) { return ran != "cpu" && ran != "reference"; });
  });
}

}  // namespace

Outcome verify(const std::string& folder, const Options& options) {
  Options on_cpu = options;
  on_cpu.files.fabric = {"cpu"};
  on_cpu.files.placing.places.clear();
  const std::string& source = options.files.reference;
  const std::string& kind = options.files.fabric.kind;
  if ((source == "-" || is_pipe_or_device(source)) && kind != "reference") {
    if ((kind != "auto" && kind != "cpu") || !options.files.placing.places.empty())
      options.notify("a pipe cannot be read again, so the CPU does all the checks");
    return verify_once(folder, on_cpu);
  }
  Outcome first = verify_once(folder, options);
  if (first.faults.empty() || !used_device(first)) return first;
  on_cpu.files.placing.meter = false;  // Its figure would leave out the first pass.
  Outcome second = verify_once(folder, on_cpu);
  second.fallbacks.emplace_back(second.faults.empty()
                                    ? "a device found a mismatch that the CPU does not; it may be faulty"
                                    : "a device found a mismatch, so the CPU checked everything again");
  return second;
}

}  // namespace isobit::pack
