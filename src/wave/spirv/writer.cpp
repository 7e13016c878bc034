#include "wave/spirv/writer.h"

#include <initializer_list>

namespace isobit::wave::spirv {
namespace {

constexpr uint32_t kVersion = 0x00010500;

Words concatenate(std::initializer_list<Words> parts) {
  Words all;
  for (const Words& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

// The words include the string's terminating zero.
Words literal(const std::string& text) {
  Words words(text.size() / 4 + 1);
  for (size_t i = 0; i < text.size(); ++i)
    words[i / 4] |= uint32_t{static_cast<uint8_t>(text[i])} << (i % 4 * 8);
  return words;
}

}  // namespace

void Writer::put(Words& section, spv::Op op, const Words& operands) {
  section.push_back((operands.size() + 1) << spv::WordCountShift | op);
  section.insert(section.end(), operands.begin(), operands.end());
}

void Writer::require(spv::Capability capability, const std::string& extension) {
  capabilities_.insert(capability);
  if (!extension.empty()) extensions_.insert(extension);
}

void Writer::execution_mode(spv::ExecutionMode mode, const Words& operands) {
  put(modes_, spv::OpExecutionMode, concatenate({{kMain, mode}, operands}));
}

void Writer::decorate(Ref target, spv::Decoration decoration, const Words& operands) {
  put(decorations_, spv::OpDecorate, concatenate({{target, decoration}, operands}));
}

void Writer::decorate_member(Ref block, spv::Decoration decoration) {
  put(decorations_, spv::OpMemberDecorate, {block, 0, decoration});
}

Ref Writer::type(spv::Op op, const Words& operands) {
  Ref& ref = declared_[concatenate({{op}, operands})];
  if (ref == 0) put(declarations_, op, concatenate({{ref = fresh()}, operands}));
  return ref;
}

Ref Writer::integer(uint32_t bits) {
  if (bits != 32)
    require(bits == 8 ? spv::CapabilityInt8 : bits == 16 ? spv::CapabilityInt16 : spv::CapabilityInt64);
  return type(spv::OpTypeInt, {bits, 0});
}

Ref Writer::type_of(Type of) {
  // clang-format off
  switch (of) {
    case Type::kBool: return type(spv::OpTypeBool);
    case Type::kWord: return integer(32);
    case Type::kWide: return integer(64);
    case Type::kFloat: return type(spv::OpTypeFloat, {32});
    case Type::kWord2: return type(spv::OpTypeVector, {integer(32), 2});
    case Type::kWord4: return type(spv::OpTypeVector, {integer(32), 4});
    default: return type(spv::OpTypeVoid);
  }
  // clang-format on
}

Ref Writer::constant(Type of, uint64_t bits) {
  const Ref typed = type_of(of);
  Words words = {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
  Ref& ref = declared_[{spv::OpConstant, typed, words[0], words[1]}];
  if (ref != 0) return ref;
  ref = fresh();
  words.resize(of == Type::kBool ? 0 : of == Type::kWide ? 2 : 1);
  const spv::Op op = of != Type::kBool ? spv::OpConstant
                     : bits != 0       ? spv::OpConstantTrue
                                       : spv::OpConstantFalse;
  put(declarations_, op, concatenate({{typed, ref}, words}));
  return ref;
}

Ref Writer::strided_array(Ref element, uint32_t stride, uint32_t length) {
  const Ref array = fresh();
  if (length == 0) {
    put(declarations_, spv::OpTypeRuntimeArray, {array, element});
  } else {
    put(declarations_, spv::OpTypeArray, {array, element, word(length)});
  }
  decorate(array, spv::DecorationArrayStride, {stride});
  return array;
}

Ref Writer::block(Ref member, uint32_t count) {
  const Ref ref = fresh();
  put(declarations_, spv::OpTypeStruct, concatenate({{ref}, Words(count, member)}));
  decorate(ref, spv::DecorationBlock);
  for (uint32_t i = 0; i < count; ++i)
    put(decorations_, spv::OpMemberDecorate, {ref, i, spv::DecorationOffset, 4 * i});
  return ref;
}

Ref Writer::global(spv::StorageClass storage, Ref of) {
  const Ref typed = pointer(storage, of);
  put(declarations_, spv::OpVariable, {typed, interface_.emplace_back(fresh()), storage});
  return interface_.back();
}

Ref Writer::value(spv::Op op, Ref of, Words operands) {
  const Ref ref = fresh();
  operands.insert(operands.begin(), {of, ref});
  statement(op, operands);
  return ref;
}

Ref Writer::extended(uint32_t instruction, Ref of, Words operands) {
  operands.insert(operands.begin(), {kGlsl, instruction});
  return value(spv::OpExtInst, of, std::move(operands));
}

Words Writer::finish() {
  const Ref nothing = type_of(Type::kNone);
  Words start;
  put(start, spv::OpFunction,
      {nothing, kMain, spv::FunctionControlMaskNone, type(spv::OpTypeFunction, {nothing})});
  put(start, spv::OpLabel, {fresh()});
  statement(spv::OpReturn);
  statement(spv::OpFunctionEnd);

  Words head = {spv::MagicNumber, kVersion, 0, next_, 0};
  for (const uint32_t capability : capabilities_) put(head, spv::OpCapability, {capability});
  for (const std::string& extension : extensions_) put(head, spv::OpExtension, literal(extension));
  put(head, spv::OpExtInstImport, concatenate({{kGlsl}, literal("GLSL.std.450")}));
  const bool physical = capabilities_.contains(spv::CapabilityPhysicalStorageBufferAddresses);
  put(head, spv::OpMemoryModel,
      {physical ? spv::AddressingModelPhysicalStorageBuffer64 : spv::AddressingModelLogical,
       spv::MemoryModelGLSL450});
  put(head, spv::OpEntryPoint,
      concatenate({{spv::ExecutionModelGLCompute, kMain}, literal("main"), interface_}));
  return concatenate({head, modes_, decorations_, declarations_, start, body_});
}

}  // namespace isobit::wave::spirv
