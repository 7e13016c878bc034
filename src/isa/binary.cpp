#include "isa/binary.h"

#include <algorithm>
#include <set>

#include "base/error.h"

namespace isobit::wave::isa {
namespace {

constexpr uint32_t kHeaderBytes = 32;
constexpr uint32_t kRecordBytes = 32;
constexpr uint32_t kGuardBits = 7;

// Bit n stands for the opcode B0 + n.
uint32_t features_of(const Kernel& kernel) {
  uint32_t features = 0;
  for (const Statement& in : kernel.code) {
    if (in.definition->is_extension()) features |= 1U << (in.definition->opcode - 0xB0);
  }
  return features;
}

bool needs_version2(const Kernel& kernel) { return !kernel.is_flat() || features_of(kernel) != 0; }

template <class... Values>
void put(std::string& bytes, Values... values) {
  for (const uint32_t word : {static_cast<uint32_t>(values)...}) {
    for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(word >> shift);
  }
}

// A label is a byte offset here.
uint64_t encode(const Statement& in) {
  const Definition& definition = *in.definition;
  uint64_t words = definition.opcode << 24 | definition.modifier << 4 | in.guard;
  for (size_t i = 0; i < definition.operands.size(); ++i)
    words |= uint64_t{in.operands[i]} << definition.operands[i].shift;
  return words;
}

void put_code(std::string& bytes, const Kernel& kernel) {
  const std::vector<uint32_t> offsets = kernel.offsets();
  for (Statement in : kernel.code) {
    if (in.action() == Action::kCall) in.operands[0] = offsets[in.operands[0]];
    const uint64_t words = encode(in);
    put(bytes, words);
    if (in.definition->bytes == 8) put(bytes, words >> 32);
  }
}

class Reader {
 public:
  Reader(std::string_view bytes, const std::string& file) : bytes_(bytes), file_(file) {}

  Module run() {
    if (!bytes_.starts_with(kMagic)) fail("not a WAVE module");
    std::string_view header = part(bytes_, kMagic.size(), kHeaderBytes - kMagic.size(), "the header");
    version_ = take(header);
    if (version_ != 1 && version_ != 2)
      fail(fmt::format("version {} with flags {:#x} is unknown", version_ & 0xffff, version_ >> 16));
    const auto [code_at, code_size, names_at, names_size, records_at, records_size] = take<6>(header);
    code_ = part(bytes_, code_at, code_size, "the code");
    names_ = part(bytes_, names_at, names_size, "the list of names");
    names_at_ = names_at;
    // Upstream's assembler gives a stripped module's metadata the offset 0.
    std::string_view records = part(bytes_, records_at == 0 ? uint64_t{code_at} + code_size : records_at,
                                    records_size, "the metadata");

    const uint32_t count = take(records);
    if (records.size() / kRecordBytes < count)
      fail(fmt::format("the metadata is too short for {} kernels", count));
    Module module{.kernels = {}, .stripped = names_at == 0};
    for (uint32_t i = 0; i < count; ++i) module.kernels.push_back(read_kernel(records, i));
    for (Kernel& kernel : module.kernels) {
      if ((version_ == 2 ? read_signature(records, kernel) : 0) != features_of(kernel))
        fail(fmt::format("kernel {} does not declare the extensions that it uses", kernel.name));
      validate(kernel);
    }
    if (!records.empty()) fail("the metadata is longer than its kernels need");
    return module;
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const { throw InputError("{}: {}", file_, problem); }

  std::string_view part(std::string_view whole, uint64_t offset, uint64_t size, std::string_view what) const {
    if (offset + size > whole.size()) fail(fmt::format("{} is out of bounds", what));
    return whole.substr(offset, size);
  }

  uint32_t take(std::string_view& from, std::string_view what = "the metadata") const {
    if (from.size() < 4) fail(fmt::format("{} is cut short", what));
    uint32_t word = 0;
    for (int i = 0; i < 4; ++i) word |= uint32_t{static_cast<uint8_t>(from[i])} << (8 * i);
    from.remove_prefix(4);
    return word;
  }

  template <size_t kCount>
  std::array<uint32_t, kCount> take(std::string_view& from) const {
    std::array<uint32_t, kCount> words{};
    for (uint32_t& word : words) word = take(from);
    return words;
  }

  std::string read_name(uint32_t offset, uint32_t number) {
    if (names_at_ == 0 && offset == 0) return fmt::format("kernel_{}", number);
    if (offset < names_at_ || offset - names_at_ >= names_.size()) fail("a kernel's name is out of bounds");
    const std::string_view rest = names_.substr(offset - names_at_);
    const std::string_view name = rest.substr(0, rest.find('\0'));
    if (names_at_ == 0 || name.size() == rest.size() || !is_name(name) || !seen_.insert(name).second)
      fail(fmt::format("kernel {} has an invalid or repeated name", number));
    return std::string(name);
  }

  Kernel read_kernel(std::string_view& records, uint32_t number) {
    const auto [name_at, registers, local_bytes, x, y, z, code_at, code_size] = take<8>(records);
    Kernel kernel{read_name(name_at, number), file_, registers, local_bytes, {x, y, z}, {}, {}};
    std::string_view code = part(code_, code_at, code_size, "a kernel's code");
    // This bounds the memory that a small file can claim.
    if ((decoded_ += code_size) > code_.size()) fail("the kernels' code overlaps");
    while (!code.empty()) kernel.code.push_back(decode(code, kernel, code_size - code.size()));

    const std::vector<uint32_t> offsets = kernel.offsets();
    for (size_t i = 0; i < kernel.code.size(); ++i) {
      if (kernel.code[i].action() != Action::kCall) continue;
      uint32_t& target = kernel.code[i].operands[0];
      const auto found = std::ranges::lower_bound(offsets, target);
      if (found == offsets.end() || *found != target)
        throw InputError("{}: no instruction starts at {:#x}", kernel.locate(i), target);
      target = found - offsets.begin();
    }
    return kernel;
  }

  Statement decode(std::string_view& code, const Kernel& kernel, size_t offset) const {
    const uint32_t first = take(code, "an instruction");
    const auto refuse = [&](std::string_view problem) {
      fail(fmt::format("kernel {}, offset {:#x}: {:08X} {}", kernel.name, offset, first, problem));
    };
    Statement in{.definition = find_definition(first >> 24, first >> 4 & 15), .guard = first & kGuardBits};
    if (in.definition == nullptr) refuse("is no instruction");
    const uint64_t words =
        first | (in.definition->bytes == 8 ? uint64_t{take(code, "an instruction")} << 32 : 0);
    for (size_t i = 0; i < in.definition->operands.size(); ++i) {
      const Operand& operand = in.definition->operands[i];
      in.operands[i] = (words & operand.mask()) >> operand.shift;
    }
    if (encode(in) != words) refuse("has bits set in an unused field");
    return in;
  }

  // Returns the features.
  uint32_t read_signature(std::string_view& records, Kernel& kernel) const {
    const auto [features, count] = take<2>(records);
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t kind = take(records);
      if (kind >= kParameterNames.size())
        fail(fmt::format("kernel {} has an unknown kind of argument", kernel.name));
      kernel.parameters.push_back(static_cast<Parameter>(kind));
    }
    return features;
  }

  std::string_view bytes_;
  const std::string& file_;
  uint32_t version_ = 0;
  std::string_view code_;
  std::string_view names_;
  uint32_t names_at_ = 0;
  uint64_t decoded_ = 0;
  std::set<std::string_view> seen_;
};

}  // namespace

std::string write_binary(const Module& module) {
  std::string code;
  for (const Kernel& kernel : module.kernels) put_code(code, kernel);
  const size_t names_at = module.stripped ? 0 : kHeaderBytes + code.size();

  std::string names;
  std::string records;
  std::string signatures;
  put(records, module.kernels.size());
  uint32_t code_at = 0;
  for (const Kernel& kernel : module.kernels) {
    const uint32_t size = kernel.offsets().back();
    put(records, names_at + names.size(), kernel.registers, kernel.local_bytes, kernel.workgroup[0],
        kernel.workgroup[1], kernel.workgroup[2], code_at, size);
    code_at += size;
    if (!module.stripped) names += kernel.name + '\0';
    put(signatures, features_of(kernel), kernel.parameters.size());
    for (const Parameter parameter : kernel.parameters) put(signatures, parameter);
  }
  const bool extended = std::ranges::any_of(module.kernels, needs_version2);
  if (extended) records += signatures;

  std::string header(kMagic);
  put(header, extended ? 2 : 1, kHeaderBytes, code.size(), names_at, names.size(),
      kHeaderBytes + code.size() + names.size(), records.size());
  return header + code + names + records;
}

Module read_binary(std::string_view bytes, const std::string& file) { return Reader(bytes, file).run(); }

}  // namespace isobit::wave::isa
