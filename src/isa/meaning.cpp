#include "isa/meaning.h"

#include <bit>
#include <cmath>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "wave/builder.h"

namespace isobit::wave::isa {
namespace {

constexpr uint32_t kSign = 0x80000000;
constexpr uint32_t kInfinity = 0x7f800000;
constexpr size_t kMaxSteps = 256;

template <class V>
V source(Id id) {
  if constexpr (std::same_as<V, F32>) return from_bits(U32::of(id));
  return V::of(id);
}

template <class V>
Id result(V value) {
  if constexpr (std::same_as<V, F32>) return bits_of(value).id();
  return value.id();
}

template <class R, class... Args>
Meaning portable(R (*function)(Args...)) {
  return {.record = [function](const Meaning::Ids& ids) {
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return result(function(source<Args>(ids[kIndex])...));
    }
    (std::index_sequence_for<Args...>());
  }};
}

template <class T>
using BitsFor = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class R, class... Args>
Meaning on_host(std::string_view refusal, R (*function)(Args...)) {
  return {.refusal = refusal, .host = [function](const Meaning::Values& values) -> Bits {
            return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
              return std::bit_cast<BitsFor<R>>(
                  function(std::bit_cast<Args>(static_cast<BitsFor<Args>>(values[kIndex]))...));
            }
            (std::index_sequence_for<Args...>());
          }};
}

U32 low_bits(U32 count) { return (U32(1) << count) - 1; }
U32 extract(U32 a, U32 first, U32 count) { return a >> first & low_bits(count); }
U32 distance(U32 a, U32 b) { return max(a, b) - min(a, b); }
I32 negated_if(Bool negative, U32 size) { return I32(select(negative, 0 - size, size)); }

U32 reversed(U32 a) {
  for (const uint32_t mask : {0x55555555U, 0x33333333U, 0x0f0f0f0fU}) {
    const int count = std::countr_one(mask);
    const U32 down = a >> count & mask;
    a = down | (a & mask) << count;
  }
  return permute(a, a, 0x0123);
}

Bool is_nan(F32 a) { return (bits_of(a) & ~kSign) > kInfinity; }
Bool equal(F32 a, F32 b) { return a <= b && b <= a; }
F32 with_sign(F32 size, F32 of) { return from_bits(bits_of(abs(size)) | (bits_of(of) & kSign)); }

// -0 comes before +0.
Bool precedes(F32 a, F32 b) {
  const auto key = [](F32 x) { return I32(bits_of(x) ^ U32(I32(bits_of(x)) >> 31) >> 1); };
  return key(a) < key(b);
}
F32 first_if(Bool chosen, F32 a, F32 b) { return select(is_nan(b) || (chosen && !is_nan(a)), a, b); }

// From 2^23 on every float is whole. `round` sees only smaller ones, whose integers are exact.
F32 rounded(F32 a, I32 (*round)(F32)) {
  const Bool small = (bits_of(a) & ~kSign) < 0x4b000000;
  return select(small, with_sign(F32(round(select(small, a, F32(0)))), a), a);
}
F32 truncated(F32 a) {
  return rounded(a, [](F32 x) { return I32(x); });
}
I32 away_from_zero(F32 x) { return I32(x) + I32((x - F32(I32(x))) * 2.0F); }

F32 from_half(U32 half) {
  const U32 size = half & 0x7fff;
  const U32 rebiased = (size << 13) + select(size >= 0x7c00, U32(224 << 23), U32(112 << 23));
  return from_bits(select(size < 0x400, bits_of(F32(size) * 0x1p-24F), rebiased) | (half & 0x8000) << 16);
}

U32 to_half(F32 a) {
  const U32 size = bits_of(a) & ~kSign;
  const Bool subnormal = size < 113 << 23;
  const U32 digits = select(subnormal, (size & 0x7fffff) | 0x800000, size - (112 << 23));
  const U32 dropped = select(subnormal, min(126 - (size >> 23), U32(31)), U32(13));
  const U32 even = (digits + low_bits(dropped - 1) + (digits >> dropped & 1)) >> dropped;
  return select(is_nan(a), U32(0x7e00), min(even, U32(0x7c00))) | (bits_of(a) >> 16 & 0x8000);
}

F32 from_brain(U32 a) { return from_bits(a << 16); }
U32 to_brain(F32 a) { return bits_of(a) >> 16; }

using Meanings = std::map<std::string, Meaning>;

void add_integers(Meanings& all) {
  all["iadd"] = portable(+[](U32 a, U32 b) { return a + b; });
  all["isub"] = portable(+[](U32 a, U32 b) { return a - b; });
  all["imul"] = portable(+[](U32 a, U32 b) { return a * b; });
  all["imul_hi"] = portable(+[](U32 a, U32 b) { return high(mul_wide(a, b)); });
  all["imul_hi_signed"] = portable(+[](I32 a, I32 b) { return high(mul_wide_signed(a, b)); });
  all["imad"] = portable(+[](U32 a, U32 b, U32 c) { return a * b + c; });
  all["idiv"] = portable(+[](I32 a, I32 b) { return negated_if((a ^ b) < 0, U32(abs(a)) / U32(abs(b))); });
  all["imod"] = portable(+[](I32 a, I32 b) { return negated_if(a < 0, U32(abs(a)) % U32(abs(b))); });
  all["udiv"] = portable(+[](U32 a, U32 b) { return a / b; });
  all["umod"] = portable(+[](U32 a, U32 b) { return a % b; });
  all["ineg"] = portable(+[](I32 a) { return -a; });
  all["iabs"] = portable(+[](I32 a) { return abs(a); });
  all["imin"] = portable(+[](I32 a, I32 b) { return min(a, b); });
  all["imax"] = portable(+[](I32 a, I32 b) { return max(a, b); });
  all["umin"] = portable(+[](U32 a, U32 b) { return min(a, b); });
  all["umax"] = portable(+[](U32 a, U32 b) { return max(a, b); });
  all["iclamp"] = portable(+[](I32 a, I32 b, I32 c) { return clamp(a, b, c); });
  all["icmp_eq"] = portable(+[](I32 a, I32 b) { return a == b; });
  all["icmp_ne"] = portable(+[](I32 a, I32 b) { return a != b; });
  all["icmp_lt"] = portable(+[](I32 a, I32 b) { return a < b; });
  all["icmp_le"] = portable(+[](I32 a, I32 b) { return a <= b; });
  all["icmp_gt"] = portable(+[](I32 a, I32 b) { return a > b; });
  all["icmp_ge"] = portable(+[](I32 a, I32 b) { return a >= b; });
  all["ucmp_lt"] = portable(+[](U32 a, U32 b) { return a < b; });
  all["ucmp_le"] = portable(+[](U32 a, U32 b) { return a <= b; });
  all["select"] = portable(+[](Bool a, U32 b, U32 c) { return select(a, b, c); });
  all["mov"] = all["mov_imm"] = portable(+[](U32 a) { return a; });
}

void add_bits(Meanings& all) {
  all["and"] = portable(+[](U32 a, U32 b) { return a & b; });
  all["or"] = portable(+[](U32 a, U32 b) { return a | b; });
  all["xor"] = portable(+[](U32 a, U32 b) { return a ^ b; });
  all["not"] = portable(+[](U32 a) { return ~a; });
  all["pand"] = portable(+[](Bool a, Bool b) { return a & b; });
  all["por"] = portable(+[](Bool a, Bool b) { return a | b; });
  all["pxor"] = portable(+[](Bool a, Bool b) { return a ^ b; });
  all["pnot"] = portable(+[](Bool a) { return ~a; });
  all["shl"] = portable(+[](U32 a, U32 b) { return a << b; });
  all["shr"] = portable(+[](U32 a, U32 b) { return a >> b; });
  all["sar"] = portable(+[](I32 a, U32 b) { return a >> b; });
  all["bitcount"] = portable(+[](U32 a) { return popcount(a); });
  all["bitfind"] = portable(+[](U32 a) { return select(a == 0, U32(~0U), leading_zeros(a)); });
  all["clz"] = portable(+[](U32 a) { return leading_zeros(a); });
  all["ctz"] = portable(+[](U32 a) { return popcount(~a & (a - 1)); });
  all["bitrev"] = portable(reversed);
  all["bfe"] = portable(extract);
  all["bfe_signed"] = portable(+[](U32 a, U32 b, U32 c) {
    const U32 sign = U32(1) << c >> 1;
    return (extract(a, b, c) ^ sign) - sign;
  });
  all["bfi"] = portable(+[](U32 a, U32 b, U32 c, U32 e) { return a ^ ((a ^ b << c) & low_bits(e) << c); });
  all["permute"] = portable(permute);
  all["funnel_left"] = portable(+[](U32 a, U32 b, U32 c) { return high(join(a, b) << (c & 31)); });
  all["funnel_right"] = portable(+[](U32 a, U32 b, U32 c) { return U32(join(a, b) >> (c & 31)); });
}

void add_wide_and_packed(Meanings& all) {
  all["iadd64"] = portable(+[](U64 a, U64 b) { return a + b; });
  all["isub64"] = portable(+[](U64 a, U64 b) { return a - b; });
  all["imul64"] = portable(+[](U64 a, U64 b) { return a * b; });
  all["imin64"] = portable(+[](I64 a, I64 b) { return min(a, b); });
  all["imax64"] = portable(+[](I64 a, I64 b) { return max(a, b); });
  all["umin64"] = portable(+[](U64 a, U64 b) { return min(a, b); });
  all["umax64"] = portable(+[](U64 a, U64 b) { return max(a, b); });
  all["shl64"] = portable(+[](U64 a, U32 b) { return a << b; });
  all["shr64"] = portable(+[](U64 a, U32 b) { return a >> b; });
  all["sar64"] = portable(+[](I64 a, U32 b) { return a >> b; });
  all["icmp64_eq"] = portable(+[](U64 a, U64 b) { return a == b; });
  all["icmp64_lt"] = portable(+[](I64 a, I64 b) { return a < b; });
  all["ucmp64_lt"] = portable(+[](U64 a, U64 b) { return a < b; });
  all["umad_wide"] = portable(+[](U32 a, U32 b, U64 c) { return mul_wide(a, b) + c; });
  all["imad_wide"] = portable(+[](I32 a, I32 b, I64 c) { return mul_wide_signed(a, b) + c; });
  all["umul_wide"] = portable(mul_wide);
  all["imul_wide"] = portable(mul_wide_signed);
  all["sad4"] = portable(sad4);
  all["sad2"] = portable(
      +[](U32 a, U32 b, U32 c) { return distance(a & 0xffff, b & 0xffff) + distance(a >> 16, b >> 16) + c; });
  all["sad"] = portable(+[](U32 a, U32 b, U32 c) { return distance(a, b) + c; });
  all["absdiff4"] = portable(abs_diff4);
  all["dot2_halves_uu"] =
      portable(+[](U32 a, U32 b, U32 c) { return (a & 0xffff) * (b & 0xffff) + (a >> 16) * (b >> 16) + c; });
  all["dot2_halves_ss"] = portable(
      +[](I32 a, I32 b, I32 c) { return (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16) + c; });
  // The modifiers of the other dot products are DotFlags.
  for (const auto& [opcode, count, dot] : {std::tuple(0xB3, 4U, &dot4), std::tuple(0xB4, 8U, &dot2)}) {
    for (uint32_t flags = 0; flags < count; ++flags) {
      all[find_definition(opcode, flags)->mnemonic].record = [flags, product = dot](const Meaning::Ids& ids) {
        return product(U32::of(ids[0]), U32::of(ids[1]), U32::of(ids[2]), flags).id();
      };
    }
  }
}

void add_floats(Meanings& all) {
  all["fadd"] = portable(+[](F32 a, F32 b) { return a + b; });
  all["fsub"] = portable(+[](F32 a, F32 b) { return a - b; });
  all["fmul"] = portable(+[](F32 a, F32 b) { return a * b; });
  all["fdiv"] = portable(+[](F32 a, F32 b) { return a / b; });
  all["fneg"] = portable(+[](U32 a) { return a ^ kSign; });
  all["fabs"] = portable(+[](U32 a) { return a & ~kSign; });
  all["fmin"] = portable(+[](F32 a, F32 b) { return first_if(precedes(a, b), a, b); });
  all["fmax"] = portable(+[](F32 a, F32 b) { return first_if(precedes(b, a), a, b); });
  all["fclamp"] = portable(+[](F32 a, F32 b, F32 c) { return clamp(a, b, c); });
  all["fsat"] = portable(+[](F32 a) { return clamp(a, F32(0), F32(1)); });
  all["fsqrt"] = portable(+[](F32 a) { return sqrt(a); });
  all["frcp"] = portable(+[](F32 a) { return F32(1) / a; });
  all["ffloor"] =
      portable(+[](F32 a) { return rounded(a, [](F32 x) { return I32(x) - I32(x < F32(I32(x))); }); });
  all["fceil"] =
      portable(+[](F32 a) { return rounded(a, [](F32 x) { return I32(x) + I32(x > F32(I32(x))); }); });
  all["fround"] = portable(+[](F32 a) { return rounded(a, away_from_zero); });
  all["fround_even"] = portable(+[](F32 a) { return rounded(a, nearest); });
  all["ftrunc"] = portable(truncated);
  all["ffract"] = portable(+[](F32 a) { return a - truncated(a); });
  all["fcmp_eq"] = portable(equal);
  all["fcmp_ne"] = portable(+[](F32 a, F32 b) { return !equal(a, b); });
  all["fcmp_lt"] = portable(+[](F32 a, F32 b) { return a < b; });
  all["fcmp_le"] = portable(+[](F32 a, F32 b) { return a <= b; });
  all["fcmp_gt"] = portable(+[](F32 a, F32 b) { return a > b; });
  all["fcmp_ord"] = portable(+[](F32 a, F32 b) { return !(is_nan(a) || is_nan(b)); });
  all["fcmp_unord"] = portable(+[](F32 a, F32 b) { return is_nan(a) || is_nan(b); });
  all["cvt_f32_i32"] = portable(+[](I32 a) { return F32(a); });
  all["cvt_f32_u32"] = portable(+[](U32 a) { return F32(a); });
  all["cvt_i32_f32"] = portable(+[](F32 a) { return I32(a); });
  all["cvt_u32_f32"] = portable(+[](F32 a) { return U32(a); });
  all["cvt_f32_f16"] = portable(from_half);
  all["cvt_f16_f32"] = portable(to_half);
  all["cvt_f32_bf16"] = portable(from_brain);
  all["cvt_bf16_f32"] = portable(to_brain);
}

constexpr std::string_view kFused = "a fused multiply-add, which some devices split";

void add_unportable(Meanings& all) {
  constexpr std::string_view kApproximate = "an approximate function, whose result differs between devices";
  constexpr std::string_view kDouble = "64-bit floats, which some devices lack";
  all["fma"] = on_host(
      kFused, +[](float a, float b, float c) { return std::fma(a, b, c); });
  all["frsqrt"] = on_host(
      kApproximate, +[](float a) { return 1 / std::sqrt(a); });
  all["fsin"] = on_host(
      kApproximate, +[](float a) { return std::sin(a); });
  all["fcos"] = on_host(
      kApproximate, +[](float a) { return std::cos(a); });
  all["fexp2"] = on_host(
      kApproximate, +[](float a) { return std::exp2(a); });
  all["flog2"] = on_host(
      kApproximate, +[](float a) { return std::log2(a); });
  all["dadd"] = on_host(
      kDouble, +[](double a, double b) { return a + b; });
  all["dsub"] = on_host(
      kDouble, +[](double a, double b) { return a - b; });
  all["dmul"] = on_host(
      kDouble, +[](double a, double b) { return a * b; });
  all["ddiv"] = on_host(
      kDouble, +[](double a, double b) { return a / b; });
  all["dma"] = on_host(
      kDouble, +[](double a, double b, double c) { return std::fma(a, b, c); });
  all["dsqrt"] = on_host(
      kDouble, +[](double a) { return std::sqrt(a); });
  all["cvt_f32_f64"] = on_host(
      kDouble, +[](double a) { return static_cast<float>(a); });
  all["cvt_f64_f32"] = on_host(
      kDouble, +[](float a) { return static_cast<double>(a); });
}

// An operation on floats, applied to the first `halves` 16-bit floats of each source.
Meaning on_halves(const Meaning& operation, const Meaning& widen, const Meaning& narrow, int halves) {
  const auto record = [&, halves](const Meaning::Ids& ids) {
    U32 packed = 0;
    for (int shift = 0; shift < 16 * halves; shift += 16) {
      const auto part = [&](int i) { return widen.record({(U32::of(ids[i]) >> shift).id()}); };
      packed |= U32::of(narrow.record({operation.record({part(0), part(1)})})) << shift;
    }
    return packed.id();
  };
  const auto host = [&, halves](const Meaning::Values& values) {
    Bits packed = 0;
    for (int shift = 0; shift < 16 * halves; shift += 16) {
      const auto part = [&](int i) { return widen({values[i] >> shift}); };
      packed |= narrow({operation({part(0), part(1), part(2)})}) << shift;
    }
    return packed;
  };
  return operation.record ? Meaning{.record = record} : Meaning{.refusal = operation.refusal, .host = host};
}

void add_short_floats(Meanings& all) {
  for (const auto& [letter, type] : {std::pair("h", "f16"), std::pair("b", "bf16")}) {
    const Meaning& widen = all[std::string("cvt_f32_") + type];
    const Meaning& narrow = all[std::string("cvt_") + type + "_f32"];
    for (const std::string name : {"add", "sub", "mul", "ma"}) {
      all[letter + name] = on_halves(all["f" + name], widen, narrow, 1);
      all[letter + name + "2"] = on_halves(all["f" + name], widen, narrow, 2);
    }
  }
}

Type type_of(const Operand& operand) {
  return operand.kind == Operand::kPredicate ? Type::kBool
         : operand.registers == 2            ? Type::kWide
                                             : Type::kWord;
}

// `operands` starts with the result.
void record_steps(Meaning& meaning, const std::vector<Operand>& operands) {
  const auto body = [&] {
    Meaning::Ids ids{};
    for (size_t i = 1; i < operands.size(); ++i)
      ids[i - 1] = detail::get_variable(detail::declare_variable(type_of(operands[i])));
    const Id value = meaning.record(ids);
    detail::set_variable(detail::declare_variable(type_of(operands[0])), value);
  };
  meaning.steps = record("meaning", 1, body).code;
  // Evaluation needs to know the first operand's width, and finds it here.
  for (Instruction& step : meaning.steps) {
    if (is_pure(step.op)) step.bytes = meaning.steps[step.operands[0]].type == Type::kWide ? 8 : 4;
  }
}

struct Table {
  Table() {
    for (const auto add :
         {add_integers, add_bits, add_wide_and_packed, add_floats, add_unportable, add_short_floats})
      add(by_mnemonic);
    // No wave has a lane 64.
    by_mnemonic["wave_shuffle"] = portable(+[](U32 /*lane*/, U32 b) { return b; });
    by_mnemonic["wave_shuffle_up"] = portable(+[](U32 lane, U32 b) { return lane - min(b, U32(64)); });
    by_mnemonic["wave_shuffle_down"] = portable(+[](U32 lane, U32 b) { return lane + min(b, U32(64)); });
    by_mnemonic["wave_shuffle_xor"] = by_mnemonic["xor"];
    for (const Definition& definition : definitions()) {
      Meaning& meaning = by_mnemonic[definition.mnemonic];
      if (meaning.record) record_steps(meaning, definition.operands);
      by_definition.push_back(&meaning);
    }
  }

  Meanings by_mnemonic;
  std::vector<const Meaning*> by_definition;
};

}  // namespace

Bits Meaning::operator()(const Values& sources) const {
  if (host) return host(sources);
  std::array<Bits, kMaxSteps> values;
  for (size_t id = 0; id + 1 < steps.size(); ++id) {
    const Instruction& in = steps[id];
    const auto operand = [&](int i) { return in.operands[i] == kNoId ? 0 : values[in.operands[i]]; };
    values.at(id) = in.op == Op::kGet        ? sources[in.slot]
                    : in.op == Op::kConstant ? in.immediate
                                             : evaluate(in.op, in.type, in.bytes == 8, in.immediate,
                                                        operand(0), operand(1), operand(2));
  }
  return values[steps.back().operands[0]];
}

const Meaning& meaning_of(const Definition& definition) {
  static const Table table;
  return *table.by_definition[&definition - definitions().data()];
}

}  // namespace isobit::wave::isa
