#include "isa/control.h"

#include <algorithm>

#include "base/error.h"

namespace isobit::wave::isa {

void Control::open(const Block& block) {
  if (blocks_.size() == kMaxNesting) throw DeviceError("blocks nest more than {} deep", kMaxNesting);
  blocks_.push_back(block);
}

Control::Block& Control::innermost_loop() {
  return *std::find_if(blocks_.rbegin(), blocks_.rend(), [](const Block& block) { return block.is_loop; });
}

void Control::activate(Lanes lanes) {
  active_ = lanes & alive_;
  for (const Block& block : blocks_) active_ &= ~(block.broken | block.continued);
}

void Control::end_loop() {
  const Block loop = blocks_.back();
  blocks_.back().continued = 0;
  activate(loop.entered);
  if (active_ != 0) {
    next_ = loop.start;
  } else {
    blocks_.pop_back();
    activate(loop.entered);
  }
}

void Control::leave(Lanes lanes, bool returns) {
  if (!returns || calls_.empty()) {
    alive_ &= ~lanes;
    active_ &= ~lanes;
  } else if (lanes != 0) {
    if (blocks_.size() != calls_.back().blocks) throw DeviceError("it returns from inside a block");
    next_ = calls_.back().resume;
    calls_.pop_back();
  }
}

bool Control::advance(const Statement& in, Lanes lanes) {
  ++next_;
  switch (in.action()) {
    case Action::kIf:
      open({.start = next_, .entered = active_, .others = active_ & ~lanes});
      active_ = lanes;
      break;
    case Action::kElse:
      activate(blocks_.back().others);
      break;
    case Action::kEndIf:
      activate(blocks_.back().entered);
      blocks_.pop_back();
      break;
    case Action::kLoop:
      open({.start = next_, .entered = active_, .is_loop = true});
      break;
    case Action::kBreak:
    case Action::kContinue:
      (in.action() == Action::kBreak ? innermost_loop().broken : innermost_loop().continued) |= lanes;
      active_ &= ~lanes;
      break;
    case Action::kEndLoop:
      end_loop();
      break;
    case Action::kCall:
      if (lanes == 0) break;
      if (calls_.size() == kMaxCalls) throw DeviceError("calls nest more than {} deep", kMaxCalls);
      calls_.push_back({next_, blocks_.size()});
      next_ = in.operands[0];
      break;
    case Action::kReturn:
    case Action::kHalt:
      leave(lanes, in.action() == Action::kReturn);
      break;
    default:
      return false;
  }
  // A callee whose lanes have all halted may never reach a return.
  while (active_ == 0 && !calls_.empty() && calls_.back().blocks == blocks_.size()) {
    next_ = calls_.back().resume;
    calls_.pop_back();
  }
  return true;
}

}  // namespace isobit::wave::isa
