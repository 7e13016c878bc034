// The typed in-memory form of a WAVE program, which the checker, the emulator and every translator read.
//
// A program is a flat list of instructions, run by every thread of a workgroup. An instruction's index
// names its value, which is visible until the end of the block that holds it. Blocks are marked by
// kIf, kElse, kLoop and kEnd; only variables carry values out of one.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace isobit::wave {

// Signedness belongs to operations. The vectors of words come only from loads.
enum class Type : uint8_t { kNone, kBool, kWord, kWide, kFloat, kWord2, kWord4 };

// Operations without side effects, each with one result on every device (see evaluate.h).
// A signature is "result:operands": b bool, w 32 bits, d 64 bits, f float. All the i (integer), l
// (integer or bool) or a (any scalar) of one instruction are the same type.
// clang-format off
#define ISOBIT_WAVE_PURE_OPS(X)                                                                             \
  X(Add, "i:ii") X(Sub, "i:ii") X(Mul, "i:ii") X(DivU, "w:ww") X(RemU, "w:ww") X(Abs, "w:w")                \
  X(MinU, "i:ii") X(MinS, "i:ii") X(MaxU, "i:ii") X(MaxS, "i:ii")                                           \
  X(And, "l:ll") X(Or, "l:ll") X(Xor, "l:ll") X(Not, "l:l")                                                 \
  X(Shl, "i:iw") X(ShrU, "i:iw") X(ShrS, "i:iw") X(LeadingZeros, "w:w") X(Popcount, "w:w")                  \
  X(MulWideU, "d:ww") X(MulWideS, "d:ww") X(Join, "d:ww") X(Low, "w:d") X(High, "w:d")                      \
  X(Permute, "w:www") X(Dot4, "w:www") X(Dot2, "w:www") X(AbsDiff4, "w:ww") X(Sad4, "w:www")                \
  X(Eq, "b:ii") X(LtU, "b:ii") X(LtS, "b:ii") X(Select, "a:baa")                                            \
  X(FAdd, "f:ff") X(FSub, "f:ff") X(FMul, "f:ff") X(FAbs, "f:f") X(FLt, "b:ff") X(FLe, "b:ff")              \
  X(FDiv, "f:ff") X(FSqrt, "f:f") X(NearestS, "w:f")                                                        \
  X(FloatOfU, "f:w") X(FloatOfS, "f:w") X(TruncateU, "w:f") X(TruncateS, "w:f")                             \
  X(BitsOf, "w:f") X(FromBits, "f:w")

// These are the other operations. A * stands for operands that the checker tests apart.
#define ISOBIT_WAVE_OTHER_OPS(X)                                                                            \
  X(Constant, "a:")  /* immediate. Visible everywhere after it. */                                          \
  X(Argument, "w:")  /* Scalar number `slot`. */                                                            \
  X(ThreadId, "w:")  /* Within the workgroup. */                                                            \
  X(LaneId, "w:")    /* Within the wave. */                                                                 \
  X(GroupId, "w:")   /* Along axis `slot`. */                                                               \
  X(GroupCount, "w:") /* Likewise. */                                                                       \
  X(WaveWidth, "w:")                                                                                        \
  X(Shuffle, "w:ww") /* The first operand of the lane that the second names, or 0 if there is none. */      \
  X(WaveSum, "w:w")  /* Wrapping, over the wave. */                                                         \
  X(Load, "*")       /* `bytes` of memory `slot` at operand + immediate, zero-extended. */                  \
  X(Extract, "*")    /* Word `slot` of a vector. */                                                         \
  X(Store, "*")      /* Likewise; the later operands are the words. */                                      \
  X(AtomicAdd, "*")  /* Likewise; a word, or 64 bits in a buffer. No result. */                             \
  X(Atomic, "*")     /* Likewise; a word, by the AtomicKind `mode`. Gives the old word. */                  \
  X(Fence, "-:")     /* Orders this thread's accesses, as the whole device sees them. */                    \
  X(Get, "a:")       /* Variable `slot`. */                                                                 \
  X(Set, "-:a") X(If, "-:b") X(Else, "-:") X(Loop, "-:") X(BreakIf, "-:b") X(End, "-:") X(Barrier, "-:")

// clang-format on

enum class Op : uint8_t {
#define ISOBIT_WAVE_ENUM(name, signature) k##name,
  ISOBIT_WAVE_PURE_OPS(ISOBIT_WAVE_ENUM) ISOBIT_WAVE_OTHER_OPS(ISOBIT_WAVE_ENUM)
#undef ISOBIT_WAVE_ENUM
};

constexpr bool is_pure(Op op) { return op < Op::kConstant; }
std::string_view name_of(Op op);
std::string_view signature_of(Op op);

// The immediate of kDot4 and kDot2.
enum DotFlags : uint8_t { kDotSignedA = 1, kDotSignedB = 2, kDotHighBytes = 4 };

// Minimum and maximum are unsigned. kSwapIfEqual takes the word to compare with, then the one to store.
enum class AtomicKind : uint8_t { kAdd, kMin, kMax, kAnd, kOr, kXor, kExchange, kSwapIfEqual };

using Id = uint32_t;
inline constexpr Id kNoId = UINT32_MAX;

struct Instruction {
  Op op;
  Type type = Type::kNone;  // Of the result.
  uint8_t bytes = 0;
  AtomicKind mode = AtomicKind::kAdd;
  uint32_t slot = 0;
  uint64_t immediate = 0;
  std::array<Id, 5> operands = {kNoId, kNoId, kNoId, kNoId, kNoId};

  int arity() const {
    int count = 0;
    while (count < 5 && operands[count] != kNoId) ++count;
    return count;
  }
  friend auto operator<=>(const Instruction&, const Instruction&) = default;  // NOLINT(*-use-nullptr)
};

// Accesses are naturally aligned, and an offset plus its displacement does not wrap.
struct MemorySlot {
  enum Kind : uint8_t {
    kInput,   // A buffer that nothing writes during the launch.
    kOutput,  // A buffer that may be read and written.
    kLocal,   // An array of the workgroup's, which starts with arbitrary contents.
  };
  Kind kind;
  uint32_t position;  // A buffer's place among a launch's, or an array's offset in local memory.
  uint32_t size = 0;  // Of an array.
};

struct Program {
  std::string name;
  int threads = 0;  // In a workgroup.
  // A hint to the driver's compiler: leave registers for this many workgroups on a core. 0 is no hint.
  int resident_groups = 0;
  bool prefers_cache = false;  // As prefer_cache() says.
  // A trusted program stays within its buffers, and those are never another API's. So it needs no bounds
  // checks.
  bool is_trusted = false;
  uint32_t buffers = 0;
  uint32_t scalars = 0;
  uint32_t local_bytes = 0;
  std::vector<MemorySlot> memories;
  std::vector<Type> variables;
  std::vector<Instruction> code;
};

// Workgroups along each axis.
struct Extent {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;
};

// What a device allows. The defaults are those of the smallest device that isobit supports.
struct Limits {
  int threads = 256;
  uint32_t local_bytes = 16 << 10;
  uint32_t buffers = 8;
  // The most bytes of one buffer. Programs address it with 32 bits.
  uint32_t buffer_bytes = 128 << 20;
};

// Returns a place for messages, such as "name, instruction 12 (Load)".
std::string describe(const Program& program, Id id);
// The whole program, an instruction a line.
std::string listing(const Program& program);

}  // namespace isobit::wave
