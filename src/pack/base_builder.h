// Encodes a proxy as the pieces of a base, on all threads.
#pragma once

#include "pack/draft.h"
#include "pack/pack.h"
#include "pack/package.h"
#include "pack/survey.h"

namespace isobit::pack {

class BaseBuilder {
 public:
  // The parent may be null. Every argument must outlive the builder.
  BaseBuilder(const Options& options, const Package* parent, Draft& draft, plan::Operations& operations,
              ThreadPool& pool);

  // The source will have about as many frames as this rendition, which helps to place the search. Without
  // one, the source's own estimate counts.
  void expect(const Rendition& rendition);
  Survey::Proxy feed();
  Base finish();
  int64_t reused() const { return reused_; }

 private:
  Format start(const Format& source);
  void flush();
  Base::Piece make(const std::vector<Frame>& frames);
  Base::Piece encode(const std::vector<Frame>& frames) const;
  std::optional<Base::Piece> inherit(const std::string& proxy) const;

  const Options& options_;
  const Package* parent_;
  Draft& draft_;
  plan::Operations& operations_;
  double expected_frames_ = 0;
  Format proxy_;
  size_t frame_bytes_ = 0;
  std::map<std::string, const Base::Piece*> inheritable_;  // By the hash of their proxy.
  std::atomic<int64_t> reused_ = 0;
  std::vector<Frame> frames_;
  Base base_;
  OrderedTasks<Base::Piece> tasks_;
};

}  // namespace isobit::pack
