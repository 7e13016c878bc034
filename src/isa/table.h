// WAVE's instruction set and isobit's extensions, as one table that every tool reads.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace isobit::wave::isa {

inline constexpr uint32_t kRegisters = 255;
inline constexpr uint32_t kPredicates = 4;
inline constexpr uint32_t kMaxDisplacement = (1 << 24) - 1;

// What an instruction does. Its modifier picks the size or the operation within an action.
// clang-format off
enum class Action : uint8_t {
  kCompute,  // A function of its sources alone (see meaning.h).
  kSpecial, kArgument,
  kLoad, kStore, kAtomic, kAtomicWide,
  kShuffle, kBroadcast, kBallot, kAny, kAll, kPrefixSum, kWaveReduce, kGroupReduce,
  kMatrixLoad, kMatrixStore, kMatrixMultiply,
  kIf, kElse, kEndIf, kLoop, kBreak, kContinue, kEndLoop, kCall, kReturn, kHalt, kBarrier, kFence, kNothing,
};

// kDevice is the base set's flat memory, and kBuffer a slot of the argument list.
enum class Space : uint8_t { kNone, kLocal, kDevice, kBuffer };

struct Operand {
  enum Kind : uint8_t {
    kRegister,
    kOptional,  // A register, or 0 for none.
    kPredicate, kMatrix, kSpecial, kScope, kImmediate, kLabel, kBuffer, kScalar, kDisplacement,
  };
  // clang-format on
  Kind kind;
  int shift;  // Of its field, with word 1 above word 0.
  int bits = 8;
  uint32_t registers = 1;  // Consecutive ones.

  uint64_t mask() const { return ((uint64_t{1} << bits) - 1) << shift; }
};

struct Definition {
  std::string mnemonic;
  uint32_t opcode;
  uint32_t modifier;
  Action action;
  Space space;
  std::vector<Operand> operands;  // In the order of the text.
  bool has_result = false;        // If so, it is the first operand.
  uint32_t bytes = 4;

  bool is_extension() const { return opcode >= 0xB0; }
  // How many bytes a load or store moves.
  uint32_t access_bytes() const { return 1U << modifier % 5; }
  bool extends_sign() const { return modifier >= 5; }
};

std::span<const Definition> definitions();
// These return null if there is no such instruction.
const Definition* find_definition(std::string_view mnemonic);
const Definition* find_definition(uint32_t opcode, uint32_t modifier);

// The names are in the order of their numbers.
std::span<const std::string_view> special_names();
std::span<const std::string_view> scope_names();

// The first of each run of special registers. Those with axes take three numbers.
enum Special : uint8_t {
  kThreadIdX = 0,
  kWaveId = 3,
  kLaneId = 4,
  kGroupIdX = 5,
  kGroupSizeX = 8,
  kGridSizeX = 11,
  kWaveWidth = 14,
  kWaveCount = 15,
  kMatrixSupported = 16,
  kMatrixShape = 17,
  kSpecials = 20,
};

// Matrices are square.
inline constexpr uint32_t kMatrixSide = 4;

}  // namespace isobit::wave::isa
