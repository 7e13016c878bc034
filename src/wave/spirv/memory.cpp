#include "wave/spirv/memory.h"

#include <algorithm>
#include <array>
#include <bit>

#include <spirv/unified1/GLSL.std.450.h>

#include "base/integer.h"

namespace isobit::wave::spirv {
namespace {

constexpr uint32_t kAllLocal = UINT32_MAX;  // In place of a slot.
constexpr uint32_t kOrderEverything = uint32_t{spv::MemorySemanticsAcquireReleaseMask} |
                                      spv::MemorySemanticsWorkgroupMemoryMask |
                                      spv::MemorySemanticsUniformMemoryMask;

}  // namespace

Memories::Memories(Writer& out, const Program& program, const Features& features)
    : out_(out),
      program_(program),
      features_(features),
      one_local_block_(std::ranges::any_of(program.code, [&](const Instruction& in) {
        return in.bytes != 0 && in.bytes != 4 && is_local(in);
      })) {}

Ref Memories::scalar(uint32_t index) {
  const bool pushed = program_.scalars <= features_.scalars;
  const spv::StorageClass storage = pushed ? spv::StorageClassPushConstant : spv::StorageClassUniform;
  const Ref word = out_.integer(32);
  if (scalars_ == 0) {
    scalars_ = out_.global(
        storage,
        out_.block(word, program_.scalars + (features_.buffer_addresses ? 2 * program_.buffers : 0)));
    if (!pushed) {
      out_.decorate(scalars_, spv::DecorationDescriptorSet, {0});
      out_.decorate(scalars_, spv::DecorationBinding, {program_.buffers});
    }
  }
  const Ref pointer =
      out_.value(spv::OpAccessChain, out_.pointer(storage, word), {scalars_, out_.word(index)});
  return out_.value(spv::OpLoad, word, {pointer});
}

Ref Memories::element_of(const Instruction& in) {
  if (in.bytes <= 4 || in.op == Op::kAtomicAdd) return out_.integer(8 * in.bytes);
  return out_.type_of(in.bytes == 8 ? Type::kWord2 : Type::kWord4);
}

// Such a buffer must be coherent, or a load need not see what another thread stored before a barrier or a
// fence.
bool Memories::reads_back(uint32_t slot) const {
  return std::ranges::any_of(program_.code,
                             [&](const Instruction& in) { return in.op == Op::kLoad && in.slot == slot; });
}

Ref Memories::declare_buffer_view(const Instruction& in) {
  if (in.bytes == 1) out_.require(spv::CapabilityStorageBuffer8BitAccess);
  if (in.bytes == 2) out_.require(spv::CapabilityStorageBuffer16BitAccess);
  const MemorySlot& memory = program_.memories[in.slot];
  if (features_.buffer_addresses) {
    out_.require(spv::CapabilityPhysicalStorageBufferAddresses);
    const Ref block = out_.block(element_of(in));
    if (memory.kind == MemorySlot::kInput) {
      out_.decorate_member(block, spv::DecorationNonWritable);
    } else if (reads_back(in.slot)) {
      out_.decorate_member(block, spv::DecorationCoherent);
    }
    return out_.pointer(spv::StorageClassPhysicalStorageBuffer, block);
  }
  const Ref view = out_.global(spv::StorageClassStorageBuffer,
                               out_.block(out_.strided_array(element_of(in), in.bytes, 0)));
  out_.decorate(view, spv::DecorationDescriptorSet, {0});
  out_.decorate(view, spv::DecorationBinding, {memory.position});
  if (memory.kind == MemorySlot::kInput) {
    out_.decorate(view, spv::DecorationNonWritable);
    return view;
  }
  out_.decorate(view, spv::DecorationAliased);
  if (reads_back(in.slot)) out_.decorate(view, spv::DecorationCoherent);
  return view;
}

Ref Memories::declare_local_view(const Instruction& in) {
  if (!one_local_block_) {
    const Ref length = out_.word(std::max(1U, ceil_div(program_.memories[in.slot].size, 4U)));
    return out_.global(spv::StorageClassWorkgroup, out_.type(spv::OpTypeArray, {out_.integer(32), length}));
  }
  out_.require(spv::CapabilityWorkgroupMemoryExplicitLayoutKHR, "SPV_KHR_workgroup_memory_explicit_layout");
  if (in.bytes == 1) out_.require(spv::CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR);
  if (in.bytes == 2) out_.require(spv::CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR);
  const uint32_t length = std::max(1U, program_.local_bytes / in.bytes);
  const Ref view = out_.global(spv::StorageClassWorkgroup,
                               out_.block(out_.strided_array(element_of(in), in.bytes, length)));
  out_.decorate(view, spv::DecorationAliased);
  return view;
}

Ref Memories::pointer_to(const Instruction& in, Ref view, Ref offset) {
  const Ref wide = out_.integer(64);
  const uint32_t first = program_.scalars + 2 * program_.memories[in.slot].position;
  const Ref halves =
      out_.value(spv::OpCompositeConstruct, out_.type_of(Type::kWord2), {scalar(first), scalar(first + 1)});
  Ref at =
      out_.value(spv::OpIAdd, wide,
                 {out_.value(spv::OpBitcast, wide, {halves}), out_.value(spv::OpUConvert, wide, {offset})});
  if (in.immediate != 0) at = out_.value(spv::OpIAdd, wide, {at, out_.constant(Type::kWide, in.immediate)});
  return out_.value(spv::OpAccessChain, out_.pointer(spv::StorageClassPhysicalStorageBuffer, element_of(in)),
                    {out_.value(spv::OpConvertUToPtr, view, {at}), out_.word(0)});
}

Ref Memories::address(const Instruction& in, Ref offset) {
  const bool local = is_local(in);
  const bool in_block = local && one_local_block_;
  Ref& view = views_[{in_block ? kAllLocal : in.slot, element_of(in)}];
  if (view == 0) view = local ? declare_local_view(in) : declare_buffer_view(in);
  if (!local && features_.buffer_addresses) return pointer_to(in, view, offset);

  // Whole elements are added last, where the driver can fold them into the access.
  const auto displacement =
      static_cast<uint32_t>(in.immediate + (in_block ? program_.memories[in.slot].position : 0));
  Ref index = offset;
  const auto apply = [&](spv::Op op, uint32_t amount) {
    if (amount != 0) index = out_.value(op, out_.integer(32), {index, out_.word(amount)});
  };
  apply(spv::OpIAdd, displacement % in.bytes);
  apply(spv::OpShiftRightLogical, std::countr_zero(in.bytes));
  // The bound changes no valid index. It keeps NVIDIA's compiler (580) from adding before it rounds down,
  // which costs two instructions at each access.
  if (local)
    index = out_.extended(GLSLstd450UMin, out_.integer(32), {index, out_.word(program_.local_bytes)});
  apply(spv::OpIAdd, displacement / in.bytes);
  const Ref pointer =
      out_.pointer(local ? spv::StorageClassWorkgroup : spv::StorageClassStorageBuffer, element_of(in));
  return out_.value(spv::OpAccessChain, pointer,
                    local && !in_block ? Words{view, index} : Words{view, out_.word(0), index});
}

Ref Memories::atomic(const Instruction& in, Ref pointer, const Words& operands) {
  // The opcodes are in the order of AtomicKind.
  constexpr std::array kOps = {spv::OpAtomicIAdd, spv::OpAtomicUMin, spv::OpAtomicUMax,    spv::OpAtomicAnd,
                               spv::OpAtomicOr,   spv::OpAtomicXor,  spv::OpAtomicExchange};
  if (in.bytes == 8) out_.require(spv::CapabilityInt64Atomics);
  const Ref scope = out_.word(is_local(in) ? spv::ScopeWorkgroup : spv::ScopeDevice);
  const Ref relaxed = out_.word(spv::MemorySemanticsMaskNone);
  if (in.mode == AtomicKind::kSwapIfEqual) {
    return out_.value(spv::OpAtomicCompareExchange, element_of(in),
                      {pointer, scope, relaxed, relaxed, operands[2], operands[1]});
  }
  return out_.value(kOps[static_cast<size_t>(in.mode)], element_of(in),
                    {pointer, scope, relaxed, operands[1]});
}

Ref Memories::access(const Instruction& in, const Words& operands) {
  const Ref pointer = address(in, operands[0]);
  const Ref element = element_of(in);
  const auto aligned = [&](Words words) {
    if (features_.buffer_addresses && !is_local(in))
      words.insert(words.end(), {spv::MemoryAccessAlignedMask, in.bytes});
    return words;
  };
  if (in.op == Op::kLoad) {
    const Ref loaded = out_.value(spv::OpLoad, element, aligned({pointer}));
    return in.bytes < 4 ? out_.value(spv::OpUConvert, out_.integer(32), {loaded}) : loaded;
  }
  if (in.op != Op::kStore) return atomic(in, pointer, operands);
  const Ref stored = in.bytes == 4 ? operands[1]
                                   : out_.value(in.bytes < 4 ? spv::OpUConvert : spv::OpCompositeConstruct,
                                                element, {operands.begin() + 1, operands.end()});
  out_.statement(spv::OpStore, aligned({pointer, stored}));
  return 0;
}

void Memories::barrier() {
  const Ref workgroup = out_.word(spv::ScopeWorkgroup);
  out_.statement(spv::OpControlBarrier, {workgroup, workgroup, out_.word(kOrderEverything)});
}

void Memories::fence() {
  out_.statement(spv::OpMemoryBarrier, {out_.word(spv::ScopeDevice), out_.word(kOrderEverything)});
}

}  // namespace isobit::wave::spirv
