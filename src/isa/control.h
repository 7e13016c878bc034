// A wave's program counter and masks. Each lane behaves as if it ran the structured program alone.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/module.h"

namespace isobit::wave::isa {

// Bit n is lane n.
using Lanes = uint64_t;

class Control {
 public:
  explicit Control(size_t lanes) : alive_(~Lanes{0} >> (64 - lanes)), active_(alive_) {}

  size_t next() const { return next_; }
  Lanes active() const { return active_; }
  bool finished() const { return alive_ == 0; }

  // Moves past the next statement of a validated kernel, and returns whether it was one of control flow.
  // `lanes` are the active ones that pass its guard or condition. Throws DeviceError.
  bool advance(const Statement& in, Lanes lanes);

 private:
  struct Block {
    size_t start;
    Lanes entered;
    Lanes others = 0;  // Those of an if that take its else.
    Lanes broken = 0;
    Lanes continued = 0;
    bool is_loop = false;
  };
  struct Call {
    size_t resume;
    size_t blocks;  // Open in the callers.
  };

  void open(const Block& block);
  Block& innermost_loop();
  void activate(Lanes lanes);
  void end_loop();
  void leave(Lanes lanes, bool returns);

  size_t next_ = 0;
  Lanes alive_;
  Lanes active_;
  std::vector<Block> blocks_;
  std::vector<Call> calls_;
};

}  // namespace isobit::wave::isa
