#include "wave/spirv.h"

#include <algorithm>
#include <map>
#include <utility>

#include <spirv/unified1/GLSL.std.450.h>

#include "base/error.h"
#include "wave/checker.h"
#include "wave/lower.h"
#include "wave/spirv/memory.h"
#include "wave/spirv/writer.h"

namespace isobit::wave {
namespace {

using spirv::Ref;
using spirv::Words;

// The instruction that takes an operation's operands as they are, or OpNop.
spv::Op core_op(Op op, bool logic) {
  // clang-format off
  switch (op) {
    case Op::kAdd: return spv::OpIAdd;
    case Op::kSub: return spv::OpISub;
    case Op::kMul: return spv::OpIMul;
    case Op::kAnd: return logic ? spv::OpLogicalAnd : spv::OpBitwiseAnd;
    case Op::kOr: return logic ? spv::OpLogicalOr : spv::OpBitwiseOr;
    case Op::kXor: return logic ? spv::OpLogicalNotEqual : spv::OpBitwiseXor;
    case Op::kNot: return logic ? spv::OpLogicalNot : spv::OpNot;
    case Op::kPopcount: return spv::OpBitCount;
    case Op::kEq: return spv::OpIEqual;
    case Op::kLtU: return spv::OpULessThan;
    case Op::kLtS: return spv::OpSLessThan;
    case Op::kSelect: return spv::OpSelect;
    case Op::kFAdd: return spv::OpFAdd;
    case Op::kFSub: return spv::OpFSub;
    case Op::kFMul: return spv::OpFMul;
    case Op::kFLt: return spv::OpFOrdLessThan;
    case Op::kFLe: return spv::OpFOrdLessThanEqual;
    case Op::kFloatOfU: return spv::OpConvertUToF;
    case Op::kFloatOfS: return spv::OpConvertSToF;
    case Op::kTruncateU: return spv::OpConvertFToU;
    case Op::kTruncateS: return spv::OpConvertFToS;
    case Op::kBitsOf: case Op::kFromBits: return spv::OpBitcast;
    default: return spv::OpNop;
  }
  // clang-format on
}

GLSLstd450 extended_op(Op op) {
  // clang-format off
  switch (op) {
    case Op::kAbs: return GLSLstd450SAbs;
    case Op::kMinU: return GLSLstd450UMin;
    case Op::kMinS: return GLSLstd450SMin;
    case Op::kMaxU: return GLSLstd450UMax;
    case Op::kMaxS: return GLSLstd450SMax;
    case Op::kFAbs: return GLSLstd450FAbs;
    default: return GLSLstd450Bad;
  }
  // clang-format on
}

// Takes a lowered program. Variables live in memory, from which every driver lifts them.
class Translator {
 public:
  Translator(const Program& program, const Features& features)
      : program_(program), features_(features), memories_(out_, program, features) {}

  Words translate() {
    out_.execution_mode(spv::ExecutionModeLocalSize, {static_cast<uint32_t>(program_.threads), 1, 1});
    if (features_.float_controls) {
      out_.require(spv::CapabilityRoundingModeRTE);
      out_.execution_mode(spv::ExecutionModeRoundingModeRTE, {32});
      out_.require(spv::CapabilitySignedZeroInfNanPreserve);
      out_.execution_mode(spv::ExecutionModeSignedZeroInfNanPreserve, {32});
    }
    for (const Type type : program_.variables)
      variables_.push_back(out_.function_variable(out_.type_of(type)));
    for (const Instruction& in : program_.code) {
      Words operands(in.arity());
      for (size_t i = 0; i < operands.size(); ++i) operands[i] = values_[in.operands[i]];
      values_.push_back(in.bytes != 0    ? memories_.access(in, operands)
                        : is_pure(in.op) ? compute(in, operands)
                                         : perform(in, operands));
    }
    return out_.finish();
  }

 private:
  struct OpenBlock {
    bool is_loop;
    Ref other;  // A loop's header, or a condition's second branch until that has begun.
    Ref next;   // A loop's continue target.
    Ref merge;
  };

  Ref word(spv::Op op, const Words& operands) { return out_.value(op, word_, operands); }
  Ref wide(spv::Op op, const Words& operands) { return out_.value(op, out_.integer(64), operands); }
  Ref test(spv::Op op, Ref a, Ref b) { return out_.value(op, out_.type_of(Type::kBool), {a, b}); }
  const Instruction& source(const Instruction& in, int operand) const {
    return program_.code[in.operands[operand]];
  }

  Ref compute(const Instruction& in, const Words& operands) {
    if (const spv::Op op = core_op(in.op, in.type == Type::kBool); op != spv::OpNop) {
      const Ref result = out_.value(op, out_.type_of(in.type), operands);
      if (op == spv::OpFAdd || op == spv::OpFSub || op == spv::OpFMul)
        out_.decorate(result, spv::DecorationNoContraction);
      return result;
    }
    if (const GLSLstd450 op = extended_op(in.op); op != GLSLstd450Bad)
      return out_.extended(op, out_.type_of(in.type), operands);
    // clang-format off
    switch (in.op) {
      case Op::kDivU: return divide(spv::OpUDiv, in, operands);
      case Op::kRemU: return divide(spv::OpUMod, in, operands);
      case Op::kShl: return shift(spv::OpShiftLeftLogical, in, operands);
      case Op::kShrU: return shift(spv::OpShiftRightLogical, in, operands);
      case Op::kShrS: return shift(spv::OpShiftRightArithmetic, in, operands);
      case Op::kLeadingZeros: return word(spv::OpISub, {out_.word(31), out_.extended(GLSLstd450FindUMsb, word_, operands)});
      case Op::kMulWideU: case Op::kMulWideS: return multiply_wide(in.op == Op::kMulWideS, operands);
      case Op::kJoin: return join(in, operands);
      case Op::kLow: case Op::kHigh: return half(in.op == Op::kHigh, operands[0]);
      case Op::kDot4: return dot(in.immediate, operands);
      case Op::kNearestS:
        return word(spv::OpConvertFToS, {out_.extended(GLSLstd450RoundEven, out_.type_of(Type::kFloat), operands)});
      default: throw Error("{}: lowering left a {}", program_.name, name_of(in.op));
    }
    // clang-format on
  }

  Ref divide(spv::Op op, const Instruction& in, const Words& operands) {
    if (source(in, 1).op == Op::kConstant && source(in, 1).immediate != 0) return word(op, operands);
    const Ref result =
        word(op, {operands[0], out_.extended(GLSLstd450UMax, word_, {operands[1], out_.word(1)})});
    return word(spv::OpSelect, {test(spv::OpIEqual, operands[1], out_.word(0)), out_.word(0), result});
  }

  Ref shift(spv::Op op, const Instruction& in, const Words& operands) {
    const uint32_t mask = in.type == Type::kWide ? 63 : 31;
    const Ref count = source(in, 1).op == Op::kConstant
                          ? out_.word(source(in, 1).immediate & mask)
                          : word(spv::OpBitwiseAnd, {operands[1], out_.word(mask)});
    return out_.value(op, out_.type_of(in.type), {operands[0], count});
  }

  // Without wide integers, the product is a structure of two words.
  Ref multiply_wide(bool is_signed, const Words& operands) {
    if (!features_.wide_integers) {
      return out_.value(is_signed ? spv::OpSMulExtended : spv::OpUMulExtended,
                        out_.type(spv::OpTypeStruct, {word_, word_}), operands);
    }
    const spv::Op extend = is_signed ? spv::OpSConvert : spv::OpUConvert;
    return wide(spv::OpIMul, {wide(extend, {operands[0]}), wide(extend, {operands[1]})});
  }

  Ref join(const Instruction& in, const Words& operands) {
    if (source(in, 1).op == Op::kConstant && source(in, 1).immediate == 0)
      return wide(spv::OpUConvert, {operands[0]});
    return wide(spv::OpBitcast,
                {out_.value(spv::OpCompositeConstruct, out_.type_of(Type::kWord2), operands)});
  }

  Ref half(bool high, Ref of) {
    if (!features_.wide_integers) return word(spv::OpCompositeExtract, {of, high ? 1U : 0U});
    return word(spv::OpUConvert, {high ? wide(spv::OpShiftRightLogical, {of, out_.word(32)}) : of});
  }

  Ref dot(uint64_t flags, const Words& operands) {
    out_.require(spv::CapabilityDotProductKHR, "SPV_KHR_integer_dot_product");
    out_.require(spv::CapabilityDotProductInput4x8BitPackedKHR);
    const bool signed_a = (flags & kDotSignedA) != 0;
    const bool signed_b = (flags & kDotSignedB) != 0;
    const spv::Op op = signed_a != signed_b ? spv::OpSUDotKHR : signed_a ? spv::OpSDotKHR : spv::OpUDotKHR;
    // Of a mixed pair, the signed one comes first.
    const Ref product = word(op, {operands[signed_a ? 0 : 1], operands[signed_a ? 1 : 0],
                                  spv::PackedVectorFormatPackedVectorFormat4x8BitKHR});
    return word(spv::OpIAdd, {product, operands[2]});
  }

  Ref perform(const Instruction& in, const Words& operands) {
    // clang-format off
    switch (in.op) {
      case Op::kConstant: return out_.constant(in.type, in.immediate);
      case Op::kArgument: return memories_.scalar(in.slot);
      case Op::kThreadId: return coordinate(spv::BuiltInLocalInvocationId, 0);
      case Op::kGroupId: return coordinate(spv::BuiltInWorkgroupId, in.slot);
      case Op::kGroupCount: return coordinate(spv::BuiltInNumWorkgroups, in.slot);
      case Op::kLaneId: return lane();
      case Op::kWaveWidth: return out_.word(features_.wave_width);
      case Op::kShuffle: return shuffle(operands[0], operands[1]);
      case Op::kWaveSum:
        out_.require(spv::CapabilityGroupNonUniformArithmetic);
        return word(spv::OpGroupNonUniformIAdd, {out_.word(spv::ScopeSubgroup), spv::GroupOperationReduce, operands[0]});
      case Op::kExtract: return word(spv::OpCompositeExtract, {operands[0], in.slot});
      case Op::kGet: return out_.value(spv::OpLoad, out_.type_of(in.type), {variables_[in.slot]});
      case Op::kSet: out_.statement(spv::OpStore, {variables_[in.slot], operands[0]}); break;
      case Op::kFence: memories_.fence(); break;
      case Op::kBarrier: memories_.barrier(); break;
      case Op::kIf: begin_if(operands[0]); break;
      case Op::kElse: begin_else(); break;
      case Op::kLoop: begin_loop(); break;
      case Op::kBreakIf: break_if(operands[0]); break;
      default: end_block();
    }
    // clang-format on
    return 0;
  }

  Ref built_in(spv::BuiltIn which, Ref type) {
    Ref& variable = built_ins_[which];
    if (variable == 0) {
      variable = out_.global(spv::StorageClassInput, type);
      out_.decorate(variable, spv::DecorationBuiltIn, {which});
    }
    return out_.value(spv::OpLoad, type, {variable});
  }

  Ref coordinate(spv::BuiltIn which, uint32_t axis) {
    return word(spv::OpCompositeExtract, {built_in(which, out_.type(spv::OpTypeVector, {word_, 3})), axis});
  }

  Ref lane() {
    out_.require(spv::CapabilityGroupNonUniform);
    return built_in(spv::BuiltInSubgroupLocalInvocationId, word_);
  }

  Ref shuffle(Ref value, Ref from) {
    out_.require(spv::CapabilityGroupNonUniformShuffle);
    Ref lanes = out_.word(features_.wave_width);
    if (program_.threads % features_.wave_width != 0) {
      const Ref first = word(spv::OpISub, {coordinate(spv::BuiltInLocalInvocationId, 0), lane()});
      lanes = out_.extended(GLSLstd450UMin, word_,
                            {lanes, word(spv::OpISub, {out_.word(program_.threads), first})});
    }
    const Ref exists = test(spv::OpULessThan, from, lanes);
    const Ref safe = word(spv::OpSelect, {exists, from, out_.word(0)});
    const Ref fetched = word(spv::OpGroupNonUniformShuffle, {out_.word(spv::ScopeSubgroup), value, safe});
    return word(spv::OpSelect, {exists, fetched, out_.word(0)});
  }

  // Ends the current block with a branch, and begins another.
  void jump(Ref to, Ref begin) {
    out_.statement(spv::OpBranch, {to});
    out_.statement(spv::OpLabel, {begin});
  }

  // Begins the block that runs if the condition holds.
  void branch(Ref condition, Ref otherwise, Ref merge) {
    const Ref then = out_.fresh();
    out_.statement(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
    out_.statement(spv::OpBranchConditional, {condition, then, otherwise});
    out_.statement(spv::OpLabel, {then});
  }

  void begin_if(Ref condition) {
    open_.push_back({false, out_.fresh(), 0, out_.fresh()});
    branch(condition, open_.back().other, open_.back().merge);
  }

  void begin_else() { jump(open_.back().merge, std::exchange(open_.back().other, 0)); }

  void begin_loop() {
    const OpenBlock loop = open_.emplace_back(OpenBlock{true, out_.fresh(), out_.fresh(), out_.fresh()});
    jump(loop.other, loop.other);
    // Kernels unroll what they want unrolled.
    out_.statement(spv::OpLoopMerge, {loop.merge, loop.next, spv::LoopControlDontUnrollMask});
    const Ref body = out_.fresh();
    jump(body, body);
  }

  void break_if(Ref condition) {
    const Ref rest = out_.fresh();
    branch(condition, rest, rest);
    jump(
        std::find_if(open_.rbegin(), open_.rend(), [](const OpenBlock& open) { return open.is_loop; })->merge,
        rest);
  }

  void end_block() {
    if (!open_.back().is_loop && open_.back().other != 0) begin_else();
    const OpenBlock block = open_.back();
    open_.pop_back();
    if (block.is_loop) jump(block.next, block.next);
    jump(block.is_loop ? block.other : block.merge, block.merge);
  }

  const Program& program_;
  const Features& features_;
  spirv::Writer out_;
  const Ref word_ = out_.integer(32);
  spirv::Memories memories_;
  std::vector<Ref> values_;
  std::vector<Ref> variables_;
  std::map<spv::BuiltIn, Ref> built_ins_;
  std::vector<OpenBlock> open_;
};

}  // namespace

std::vector<uint32_t> to_spirv(const Program& program, const Features& features) {
  const Program lowered = lower(program, features);
  if (lowered.local_bytes > program.local_bytes)
    check_limits(lowered, {program.threads, features.local_bytes, program.buffers});
  Features used = features;
  used.buffer_addresses = takes_addresses(program, features);
  return Translator(lowered, used).translate();
}

bool takes_addresses(const Program& program, const Features& features) {
  return features.buffer_addresses && program.is_trusted &&
         program.scalars + 2 * program.buffers <= features.scalars;
}

}  // namespace isobit::wave
