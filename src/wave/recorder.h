// Appends instructions to a program, folding constants, merging repeats and dropping dead values.
// Kernels reach it through builder.h.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "wave/ir.h"

namespace isobit::wave {

// Runs `body`, which uses builder.h, and returns the checked program that it recorded.
Program record(std::string name, int threads, const std::function<void()>& body);

class Recorder {
 public:
  // Returns the recorder of the innermost record() on this thread.
  static Recorder& current();

  Program& program() { return program_; }
  Id constant(Type type, uint64_t bits);
  // Returns the instruction's value, or an equal one that exists already.
  Id append(Instruction instruction);

 private:
  friend Program record(std::string name, int threads, const std::function<void()>& body);

  std::optional<uint64_t> constant_value(Id id) const;
  std::optional<Id> simplify(const Instruction& instruction);
  void remove_dead_values();

  Program program_;
  // The repeatable values of each open block, outermost first. Constants go in the outermost.
  std::vector<std::map<Instruction, Id>> scopes_{1};
};

}  // namespace isobit::wave
