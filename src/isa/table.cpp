#include "isa/table.h"

#include <algorithm>
#include <array>
#include <map>

namespace isobit::wave::isa {
namespace {

// Instructions of one form. `code` is the first one's opcode and modifier. Later ones take the next
// modifiers, or the next opcodes if `step` is kOpcodes.
struct Row {
  uint32_t code;
  std::string_view mnemonics;
  std::string_view form;
  Action action = Action::kCompute;
  Space space = Space::kNone;
  uint32_t step = 1;
};

constexpr uint32_t kOpcodes = 16;
constexpr Row by_opcode(uint32_t code, std::string_view mnemonics, std::string_view form) {
  return {code, mnemonics, form, Action::kCompute, Space::kNone, kOpcodes};
}

using enum Action;
using enum Space;

// A form lists the operands. d, a, b, c and e are registers in the field of that letter, with a count if
// there are several; after p they are predicates, and after m matrices. A mnemonic ending in _ is a prefix
// for the rest.
// clang-format off
constexpr auto kRows = std::to_array<Row>({
    by_opcode(0x000, "iadd isub imul imul_hi", "d a b"),
    {0x040, "imad", "d a b c"},
    by_opcode(0x050, "idiv imod", "d a b"),
    by_opcode(0x070, "ineg iabs", "d a"),
    by_opcode(0x090, "imin imax", "d a b"),
    {0x0B0, "iclamp", "d a b c"},
    by_opcode(0x100, "fadd fsub fmul", "d a b"),
    {0x130, "fma", "d a b c"},
    {0x140, "fdiv", "d a b"},
    by_opcode(0x150, "fneg fabs", "d a"),
    by_opcode(0x170, "fmin fmax", "d a b"),
    {0x190, "fclamp", "d a b c"},
    {0x1A0, "fsqrt", "d a"},
    {0x1B0, "frsqrt frcp ffloor fceil fround ftrunc ffract fsat fsin fcos fexp2 flog2", "d a"},
    {0x1C0, "hadd hsub hmul", "d a b"},
    {0x1C3, "hma", "d a b c"},
    {0x1D0, "hadd2 hmul2", "d a b"},
    {0x1D2, "hma2", "d a b c"},
    {0x1E0, "dadd dsub dmul", "d2 a2 b2"},
    {0x1E3, "dma", "d2 a2 b2 c2"},
    {0x1F0, "ddiv", "d2 a2 b2"},
    {0x1F1, "dsqrt", "d2 a2"},
    by_opcode(0x200, "and or xor", "d a b"),
    {0x230, "not", "d a"},
    by_opcode(0x240, "shl shr sar", "d a b"),
    {0x270, "bitcount bitfind bitrev", "d a"},
    {0x273, "bfe", "d a b c"},
    {0x274, "bfi", "d a b c e"},
    {0x280, "icmp_ eq ne lt le gt ge", "pd a b"},
    {0x292, "ucmp_ lt le", "pd a b"},
    {0x2A0, "fcmp_ eq ne lt le gt", "pd a b"},
    {0x2A6, "fcmp_ ord unord", "pd a b"},
    {0x2B0, "select", "d pa b c"},
    {0x2C0, "cvt_ f32_i32 f32_u32 i32_f32 u32_f32 f32_f16 f16_f32", "d a"},
    {0x2C6, "cvt_f32_f64", "d a2"},
    {0x2C7, "cvt_f64_f32", "d2 a"},
    {0x2C8, "cvt_ f32_bf16 bf16_f32", "d a"},
    {0x2D0, "badd bsub bmul", "d a b"},
    {0x2D3, "bma", "d a b c"},
    {0x2E0, "badd2 bmul2", "d a b"},
    {0x2E2, "bma2", "d a b c"},
    {0x300, "local_load_ u8 u16 u32", "d a", kLoad, kLocal},
    {0x303, "local_load_u64", "d2 a", kLoad, kLocal},
    {0x310, "local_store_ u8 u16 u32", "a b", kStore, kLocal},
    {0x313, "local_store_u64", "a b2", kStore, kLocal},
    {0x380, "device_load_ u8 u16 u32", "d a", kLoad, kDevice},
    {0x383, "device_load_u64", "d2 a", kLoad, kDevice},
    {0x384, "device_load_u128", "d4 a", kLoad, kDevice},
    {0x390, "device_store_ u8 u16 u32", "a b", kStore, kDevice},
    {0x393, "device_store_u64", "a b2", kStore, kDevice},
    {0x394, "device_store_u128", "a b4", kStore, kDevice},
    {0x3C0, "local_atomic_ add sub min max and or xor exchange", "[d] a b", kAtomic, kLocal},
    {0x3C8, "local_atomic_cas", "[d] a b c", kAtomic, kLocal},
    {0x3D0, "atomic_ add sub min max and or xor exchange", "[d] a b scope", kAtomic, kDevice},
    {0x3D8, "atomic_cas", "[d] a b c scope", kAtomic, kDevice},
    {0x3E0, "wave_ shuffle shuffle_up shuffle_down shuffle_xor", "d a b", kShuffle},
    {0x3E4, "wave_broadcast", "d a b", kBroadcast},
    {0x3E5, "wave_ballot", "d pa", kBallot},
    {0x3E6, "wave_any", "pd pa", kAny},
    {0x3E7, "wave_all", "pd pa", kAll},
    {0x3E8, "wave_prefix_sum", "d a", kPrefixSum},
    {0x3E9, "wave_reduce_ add min max", "d a", kWaveReduce},
    {0x3F0, "if", "pa", kIf},
    {0x3F1, "else", "", kElse},
    {0x3F2, "endif", "", kEndIf},
    {0x3F3, "loop", "", kLoop},
    {0x3F4, "break", "pa", kBreak},
    {0x3F5, "continue", "pa", kContinue},
    {0x3F6, "endloop", "", kEndLoop},
    {0x3F7, "call", "label", kCall},
    {0x3F8, "return", "", kReturn},
    {0x3F9, "halt", "", kHalt},
    {0x3FA, "barrier", "", kBarrier},
    {0x3FB, "fence_ acquire release acq_rel", "scope", kFence},
    {0x3FE, "wait nop", "", kNothing},
    {0x400, "mma_load_ a b", "md a b", kMatrixLoad, kLocal},
    {0x402, "mma_store_c", "d a mb", kMatrixStore, kLocal},
    {0x403, "mma_compute", "md ma mb", kMatrixMultiply},
    {0x410, "mov", "d a"},
    {0x411, "mov_imm", "d imm"},
    {0x412, "mov_sr", "d special", Action::kSpecial},

    {0xB00, "iadd64 isub64 imul64 imin64 imax64 umin64 umax64", "d2 a2 b2"},
    {0xB07, "shl64 shr64 sar64", "d2 a2 b"},
    {0xB0A, "icmp64_eq icmp64_lt ucmp64_lt", "pd a2 b2"},
    {0xB10, "umad_wide imad_wide", "d2 a b c2"},
    {0xB12, "umul_wide imul_wide", "d2 a b"},
    {0xB14, "imul_hi_signed", "d a b"},
    {0xB20, "umin umax udiv umod", "d a b"},
    {0xB24, "bfe_signed", "d a b c"},
    {0xB30, "dot4_ uu su us ss", "d a b c"},
    {0xB40, "dot2_ lo_uu lo_su lo_us lo_ss hi_uu hi_su hi_us hi_ss halves_uu halves_ss", "d a b c"},
    {0xB50, "sad4 sad2 sad", "d a b c"},
    {0xB53, "absdiff4", "d a b"},
    {0xB60, "permute funnel_left funnel_right", "d a b c"},
    {0xB70, "clz ctz", "d a"},
    {0xB80, "buffer_load_ u8 u16 u32", "d a buffer displacement", kLoad, kBuffer},
    {0xB83, "buffer_load_u64", "d2 a buffer displacement", kLoad, kBuffer},
    {0xB84, "buffer_load_u128", "d4 a buffer displacement", kLoad, kBuffer},
    {0xB85, "buffer_load_ i8 i16", "d a buffer displacement", kLoad, kBuffer},
    {0xB90, "buffer_store_ u8 u16 u32", "a d buffer displacement", kStore, kBuffer},
    {0xB93, "buffer_store_u64", "a d2 buffer displacement", kStore, kBuffer},
    {0xB94, "buffer_store_u128", "a d4 buffer displacement", kStore, kBuffer},
    {0xBA0, "local_read_ u8 u16 u32", "d a displacement", kLoad, kLocal},
    {0xBA3, "local_read_u64", "d2 a displacement", kLoad, kLocal},
    {0xBA4, "local_read_u128", "d4 a displacement", kLoad, kLocal},
    {0xBA5, "local_read_ i8 i16", "d a displacement", kLoad, kLocal},
    {0xBB0, "local_write_ u8 u16 u32", "a d displacement", kStore, kLocal},
    {0xBB3, "local_write_u64", "a d2 displacement", kStore, kLocal},
    {0xBB4, "local_write_u128", "a d4 displacement", kStore, kLocal},
    {0xBC0, "buffer_atomic_ add sub min max and or xor exchange", "[d] a b buffer", kAtomic, kBuffer},
    {0xBC8, "buffer_atomic_cas", "[d] a b c buffer", kAtomic, kBuffer},
    {0xBC9, "buffer_atomic_add64", "a b2 buffer", kAtomicWide, kBuffer},
    {0xBD0, "workgroup_ add min max", "d a", kGroupReduce},
    {0xBD3, "workgroup_ add64 min64 max64", "d2 a2", kGroupReduce},
    {0xBE0, "mov_arg", "d scalar", kArgument},
    {0xBF0, "pand por pxor", "pd pa pb"},
    {0xBF3, "pnot", "pd pa"},
    {0xBF4, "fround_even", "d a"},
});
// clang-format on

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    words.push_back(text.substr(0, text.find(' ')));
    text.remove_prefix(std::min(text.size(), words.back().size() + 1));
  }
  return words;
}

Operand parse_operand(std::string_view word) {
  if (word == "[d]") return {Operand::kOptional, 16};
  if (word == "special") return {Operand::kSpecial, 8};
  if (word == "scope") return {Operand::kScope, 32, 2};
  if (word == "imm") return {Operand::kImmediate, 32, 32};
  if (word == "label") return {Operand::kLabel, 32, 32};
  if (word == "buffer") return {Operand::kBuffer, 32};
  if (word == "scalar") return {Operand::kScalar, 32, 32};
  if (word == "displacement") return {Operand::kDisplacement, 40, 24};
  constexpr std::array kShifts = {8, 56, 48, 16, 40};  // Of the fields A to E.
  if (word[0] == 'p') return {Operand::kPredicate, kShifts[word[1] - 'a']};
  if (word[0] == 'm') return {Operand::kMatrix, kShifts[word[1] - 'a']};
  return {Operand::kRegister, kShifts[word[0] - 'a'], 8, word.size() > 1 ? word[1] - uint32_t{'0'} : 1};
}

Definition define(const Row& row, uint32_t code, std::string mnemonic) {
  Definition definition{std::move(mnemonic), code >> 4, code & 15, row.action, row.space, {}};
  if (definition.is_extension()) definition.bytes = 8;
  for (const std::string_view word : words_of(row.form)) {
    definition.operands.push_back(parse_operand(word));
    if (definition.operands.back().shift >= 32) definition.bytes = 8;
  }
  definition.has_result =
      !row.form.empty() && definition.operands[0].shift == 16 && definition.opcode != 0x40;
  return definition;
}

struct Table {
  Table() {
    for (const Row& row : kRows) {
      std::string prefix;
      uint32_t code = row.code;
      for (const std::string_view word : words_of(row.mnemonics)) {
        if (word.ends_with('_')) {
          prefix = word;
          continue;
        }
        all.push_back(define(row, code, prefix + std::string(word)));
        code += row.step;
      }
    }
    for (const Definition& definition : all) {
      by_mnemonic[definition.mnemonic] = &definition;
      by_code[definition.opcode << 4 | definition.modifier] = &definition;
    }
  }

  std::vector<Definition> all;
  std::map<std::string_view, const Definition*> by_mnemonic;
  std::array<const Definition*, 4096> by_code{};
};

const Table& table() {
  static const Table instance;
  return instance;
}

}  // namespace

std::span<const Definition> definitions() { return table().all; }

const Definition* find_definition(std::string_view mnemonic) {
  const auto found = table().by_mnemonic.find(mnemonic);
  return found == table().by_mnemonic.end() ? nullptr : found->second;
}

const Definition* find_definition(uint32_t opcode, uint32_t modifier) {
  return table().by_code.at(opcode << 4 | modifier);
}

std::span<const std::string_view> special_names() {
  static const std::vector<std::string_view> names = words_of(
      "sr_thread_id_x sr_thread_id_y sr_thread_id_z sr_wave_id sr_lane_id "
      "sr_workgroup_id_x sr_workgroup_id_y sr_workgroup_id_z "
      "sr_workgroup_size_x sr_workgroup_size_y sr_workgroup_size_z sr_grid_size_x sr_grid_size_y "
      "sr_grid_size_z "
      "sr_wave_width sr_num_waves sr_mma_supported sr_mma_m sr_mma_n sr_mma_k");
  return names;
}

std::span<const std::string_view> scope_names() {
  static constexpr std::array<std::string_view, 4> kNames = {"wave", "workgroup", "device", "system"};
  return kNames;
}

}  // namespace isobit::wave::isa
