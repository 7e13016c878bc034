#include <functional>
#include <numeric>
#include <random>

#include "isa/export.h"
#include "isa/meaning.h"
#include "isa_support.h"

namespace isobit::wave::isa {
namespace {

using testing::HasSubstr;

constexpr uint32_t kMin = 0x80000000;
constexpr uint32_t kAll = 0xffffffff;

Bits f(float value) { return std::bit_cast<uint32_t>(value); }
Bits d(double value) { return std::bit_cast<uint64_t>(value); }

struct Case {
  const char* mnemonic;
  Meaning::Values sources;
  Bits expected;
};

// clang-format off
const std::vector<Case> kCases = {
    {"imul_hi", {kAll, kAll}, kAll - 1}, {"imul_hi_signed", {kAll, 5}, kAll}, {"imad", {3, 4, 5}, 17},
    {"idiv", {kMin, kAll}, kMin}, {"idiv", {0U - 7, 2}, 0U - 3}, {"idiv", {7, 0}, 0}, {"imod", {0U - 7, 2}, kAll},
    {"imod", {kMin, kAll}, 0}, {"iclamp", {0, 9, 5}, 5}, {"shl", {3, 33}, 6}, {"sar", {kMin, 63}, kAll},
    {"bitfind", {0}, kAll}, {"bitfind", {1}, 31}, {"ctz", {0}, 32}, {"ctz", {24}, 3}, {"bitrev", {0x12345678}, 0x1e6a2c48},
    {"bfe", {0xabcd, 4, 8}, 0xbc}, {"bfe", {kAll, 0, 32}, 0}, {"bfe_signed", {0xabcd, 4, 8}, 0xffffffbc},
    {"bfi", {0x11111111, 0xabc, 28, 8}, 0xc1111111}, {"funnel_left", {kMin, 1, 1}, 3}, {"funnel_right", {2, 1, 33}, kMin + 1},
    {"sad2", {0x00010009, 0xffff0002, 1}, 65542}, {"dot2_halves_ss", {0xffff0002, 0x0003fffc, 0}, 0U - 11},
    {"dot4_su", {0xff, 0xff, 0}, 0U - 255}, {"dot2_hi_us", {0xffff, 0xff0000, 0}, 0U - 65535},
    {"imad_wide", {kAll, 2, 1}, ~Bits{0}}, {"sar64", {Bits{1} << 63, 127}, ~Bits{0}},
    {"fdiv", {f(-1), 0}, 0xff800000}, {"fma", {0x3f800800, 0x3f800800, 0xbf801000}, f(0x1p-24F)},
    {"fmin", {0x7fc00000, f(2)}, f(2)}, {"fmax", {f(-2), 0x7fc00000}, f(-2)}, {"fmin", {0, kMin}, kMin},
    {"fmax", {f(-2), f(-1)}, f(-1)}, {"fclamp", {0, f(9), f(5)}, f(5)}, {"fclamp", {f(7), 0x7fc00000, f(5)}, f(5)},
    {"fsat", {0x7fc00000}, 0x7fc00000}, {"ffloor", {f(-0.5)}, f(-1)}, {"fceil", {f(-0.5)}, kMin}, {"ftrunc", {f(3e9)}, f(3e9)},
    {"fround", {f(-2.5)}, f(-3)}, {"fround", {0x3effffff}, 0}, {"fround_even", {f(2.5)}, f(2)}, {"ffract", {f(-2.25)}, f(-0.25)},
    {"frsqrt", {f(4)}, f(0.5)}, {"fexp2", {f(3)}, f(8)}, {"fcmp_eq", {0, kMin}, 1}, {"fcmp_ne", {0x7fc00000, 0x7fc00000}, 1},
    {"cvt_f32_f16", {0x8001}, f(-0x1p-24F)}, {"cvt_f32_f16", {0x7c00}, 0x7f800000}, {"cvt_f16_f32", {f(65520)}, 0x7c00},
    {"cvt_f16_f32", {f(65519)}, 0x7bff}, {"cvt_f16_f32", {f(0x1p-25F)}, 0}, {"cvt_f16_f32", {f(0x3p-25F)}, 2},
    {"hadd", {0xffff6800, 0x3c00}, 0x6800}, {"hmul2", {0x40004200, 0xc0004200}, 0xc4004880}, {"hma", {0x4000, 0x4200, 0x3c00}, 0x4700},
    {"badd", {0x4380, 0x3fe0}, 0x4380}, {"bma2", {0x40003f80, 0x40403f80, 0x3f803f80}, 0x40e04000},
    {"ddiv", {d(1), d(3)}, d(1.0 / 3)}, {"cvt_f32_f64", {d(0.1)}, f(0.1F)}, {"cvt_f64_f32", {f(0.5)}, d(0.5)},
};
// clang-format on

TEST(Machine, EachInstructionHasItsResult) {
  for (const Case& item : kCases)
    EXPECT_EQ(meaning_of(*find_definition(item.mnemonic))(item.sources), item.expected) << item.mnemonic;
}

TEST(Machine, EveryHalfSurvivesWidening) {
  const Meaning& widen = meaning_of(*find_definition("cvt_f32_f16"));
  const Meaning& narrow = meaning_of(*find_definition("cvt_f16_f32"));
  for (Bits half = 0; half <= 0x7c00; ++half) ASSERT_EQ(narrow({widen({half})}), half);
}

// r1 is the thread, r2 its word's offset, r10 is 1, and the body leaves its result in r3.
Kernel per_thread(const std::string& body, int threads = 96) {
  return kernel_of("mov r1, sr_thread_id_x|mov_imm r10, 1|iadd r2, r1, r1|iadd r2, r2, r2|" + body +
                       "|device_store_u32 r2, r3|halt",
                   threads);
}

// As written, lifted, and exported again.
void expect_everywhere(const Kernel& kernel, const Words& expected, int width) {
  const Words zeros(expected.size());
  EXPECT_EQ(on_machine(kernel, zeros, width), expected);
  EXPECT_EQ(on_emulator(kernel, zeros, width), expected);
  Program program = lift(kernel);
  for (Instruction& in : program.code) {
    if (in.op == Op::kArgument) in = {.op = Op::kConstant, .type = Type::kWord};
  }
  program.scalars = 0;
  EXPECT_EQ(on_machine(export_kernel(program), zeros, width), expected);
}

TEST(Machine, LanesCooperateAtEveryWidth) {
  for (const uint32_t width : {8, 16, 32, 64}) {
    const auto first = [=](uint32_t t) { return t - t % width; };
    const auto end = [=](uint32_t t) { return std::min(first(t) + width, 96U); };
    const auto sum = [](uint32_t from, uint32_t to) { return (from + to - 1) * (to - from) / 2; };
    const std::vector<std::pair<std::string, std::function<uint32_t(uint32_t)>>> cases = {
        {"wave_shuffle_up r3, r1, r10", [&](uint32_t t) { return t == first(t) ? 0 : t - 1; }},
        {"wave_shuffle_down r3, r1, r10", [&](uint32_t t) { return t + 1 == end(t) ? 0 : t + 1; }},
        {"wave_shuffle_xor r3, r1, r10", [](uint32_t t) { return t ^ 1; }},
        {"mov r4, sr_lane_id|wave_broadcast r3, r1, r4", first},
        {"wave_prefix_sum r3, r1", [&](uint32_t t) { return sum(first(t), t); }},
        {"wave_reduce_add r3, r1", [&](uint32_t t) { return sum(first(t), end(t)); }},
        {"wave_reduce_min r3, r1", first},
        {"wave_reduce_max r3, r1", [&](uint32_t t) { return end(t) - 1; }},
        {"icmp_eq p1, r1, r10|wave_ballot r3, p1", [=](uint32_t t) { return t < width ? 2 : 0; }},
        {"icmp_eq p1, r1, r10|wave_any p2, p1|@p2 mov r3, r10", [=](uint32_t t) { return t < width; }},
        {"icmp_ne p1, r1, r10|wave_all p2, p1|@p2 mov r3, r10", [=](uint32_t t) { return t >= width; }},
        {"workgroup_add r3, r1", [&](uint32_t) { return sum(0, 96); }},
        {"workgroup_max64 r3, r1|iadd r3, r3, r4", [](uint32_t) { return 95 * 5; }},
        {"local_store_u32 r2, r1|barrier|mov_imm r4, 380|isub r4, r4, r2|local_load_u32 r3, r4",
         [](uint32_t t) { return 95 - t; }},
        {"atomic_exchange r2, r1, .device|atomic_sub r2, r10, .device|atomic_cas r2, r0, r2, "
         ".device|atomic_or r3, r2, r0, .wave",
         [](uint32_t t) { return t == 1 ? 4 : t - 1; }},
    };
    for (const auto& [body, result] : cases) {
      SCOPED_TRACE(fmt::format("{} at width {}", body, width));
      Words expected(96);
      for (uint32_t t = 0; t < 96; ++t) expected[t] = result(t);
      expect_everywhere(per_thread(body), expected, width);
    }
  }
}

TEST(Machine, MultipliesMatrices) {
  // Every element of row i of A, and of B, is i + 1.
  const Kernel kernel = kernel_of(
      "mov_imm r1, 4|mov_imm r2, 16|mov_imm r3, 64|mov_imm r6, 1.0|"
      "loop|ucmp_le p0, r3, r4|break p0|udiv r5, r4, r2|cvt_f32_u32 r5, r5|fadd r5, r5, r6|local_store_u32 "
      "r4, r5|"
      "iadd r4, r4, r1|endloop|mma_load_a r1, r0, r2|mma_load_b r2, r0, r2|mma_compute r1, r2, "
      "r3|mma_compute r1, r2, r3|"
      "mma_store_c r3, r2, r3|local_read_u64 r8, r3, 48|device_store_u64 r0, r8|halt");
  expect_everywhere(kernel, Words(2, f(80)), 8);
}

// Structured code on r3, with conditions that differ between threads. r11 counts rounds, so every loop ends.
std::string random_block(std::mt19937& random, int depth, bool in_loop, bool in_callee) {
  std::string text;
  for (uint32_t count = 1 + random() % 4; count > 0; --count) {
    text += fmt::format("mov_imm r4, {}|imad r3, r3, r4, r1|bfe r5, r3, r4, r10|icmp_eq p1, r5, r10|",
                        3 + 2 * (random() % 4));
    const uint32_t choice = random() % (depth > 0 ? 9 : 5);
    const auto inner = [&](bool loops) { return random_block(random, depth - 1, loops, in_callee); };
    if (choice < 2 && in_loop) text += choice == 0 ? "break p1|" : "continue p1|";
    if (choice == 2 && !in_callee) text += "call f|";
    if (choice == 3 && random() % 3 == 0) text += "device_store_u32 r2, r3|@p1 halt|";
    if (choice == 4 && random() % 3 == 0) text += in_callee ? "if p1|halt|endif|" : "if p1|return|endif|";
    if (choice == 5 || choice == 6)
      text += "if p1|" + inner(in_loop) + (choice == 6 ? "else|" + inner(in_loop) : "") + "endif|";
    if (choice > 6)
      text +=
          "loop|iadd r11, r11, r10|mov_imm r4, 9|ucmp_lt p2, r4, r11|break p2|" + inner(true) + "endloop|";
  }
  return text;
}

TEST(Machine, EachLaneRunsAsIfAlone) {
  std::mt19937 random(3);
  for (int i = 0; i < 150; ++i) {
    const std::string main = random_block(random, 3, false, false);
    const std::string body =
        main + "device_store_u32 r2, r3|halt|f:|" + random_block(random, 1, false, true) + "return";
    SCOPED_TRACE(body);
    const Kernel kernel = per_thread(body, 40);
    expect_everywhere(kernel, on_machine(kernel, Words(40), 1), 8 << i % 4);
  }
}

TEST(Machine, FaultsNameTheInstruction) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"loop|endloop|halt", "step limit"},
      {"nop", "k.wave:3: nop: in workgroup 0,0,0, the code runs out"},
      {"f: call f|halt", "calls nest more than 8 deep"},
      {"call f|halt|f: loop|return|endloop", "k.wave:6: return"},
      {"mov_imm r1, 16|device_load_u8 r1, r1|halt", "offset 16 is out of bounds"},
      {"mov_imm r1, 2|device_load_u32 r1, r1|halt", "misaligned"},
      {"mov r1, sr_lane_id|icmp_eq p1, r1, r0|@p1 halt|barrier|halt", "only some threads"},
      {"mov r1, sr_wave_id|icmp_eq p1, r1, r0|if p1|barrier|else|barrier|endif|halt", "only some waves"},
  };
  for (const auto& item : cases)
    EXPECT_THAT(test::message_of<DeviceError>([&] { on_machine(kernel_of(item.first, 64), Words(4)); }),
                HasSubstr(item.second));
}

TEST(Lift, RejectsWhatHasNoSingleResult) {
  const std::string varying = "mov r1, sr_lane_id|icmp_eq p1, r1, r0|";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"fsin r1, r2", "k.wave:3: fsin: not portable: an approximate function"},
      {"hma2 r1, r2, r3, r4", "k.wave:3: hma2: not portable: a fused"},
      {"cvt_f64_f32 r1, r3", "k.wave:3: cvt_f64_f32: not portable: 64-bit floats"},
      {varying + "if p1|barrier|endif", "k.wave:6: barrier: may be reached by only some threads"},
      {varying + "@p1 halt|nop|barrier", "k.wave:7: barrier: may be"},
      {varying + "loop|workgroup_add r2, r2|break p1|endloop", "k.wave:6: workgroup_add: may be"},
      {varying + "@p1 wave_reduce_add r2, r1", "k.wave:5: wave_reduce_add: may be"},
      {"f: call f", "k.wave:3: call: calls may nest"},
  };
  for (const auto& item : cases)
    EXPECT_THAT(test::message_of<InputError>([&] { lift(kernel_of(item.first + "|halt", 64)); }),
                HasSubstr(item.second));
  // Neither a register's earlier use nor a later halt makes a barrier divergent.
  EXPECT_NO_THROW(lift(kernel_of(
      varying +
          "mov_imm r1, 3|loop|barrier|isub r1, r1, r2|icmp_eq p2, r1, r0|break p2|endloop|@p1 halt|halt",
      64)));
}

}  // namespace
}  // namespace isobit::wave::isa
