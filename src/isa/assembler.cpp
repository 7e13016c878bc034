#include <algorithm>
#include <bit>
#include <charconv>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "isa/text.h"

namespace isobit::wave::isa {
namespace {

using Words = std::vector<std::string_view>;
constexpr std::string_view kBlanks = " \t\r";

// The quotation is short and printable, since the text may be anything.
std::string quote(std::string_view text) {
  std::string shown(text.substr(0, 40));
  std::ranges::replace_if(
      shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return fmt::format("\"{}{}\"", shown, text.size() > shown.size() ? "..." : "");
}

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kBlanks)));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

// Removes and returns what comes before the first separator, which goes too.
std::string_view take(std::string_view& text, std::string_view separators) {
  const std::string_view first = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(text.size(), first.size() + 1));
  return trim(first);
}

Words split_operands(std::string_view text) {
  text = trim(text);
  if (text.ends_with(',')) throw InputError("an operand is missing after the last comma");
  Words words;
  while (!text.empty()) words.push_back(take(text, ","));
  return words;
}

template <class T, class... Base>
bool read_all(std::string_view text, T& value, Base... base) {
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && stop == text.data() + text.size();
}

bool is_float(std::string_view text) {
  return !text.starts_with("0x") && !text.starts_with("0X") &&
         text.find_first_of(".eE") != std::string_view::npos;
}

uint32_t parse_count(std::string_view text, uint32_t most = UINT32_MAX) {
  if (text.starts_with('-') || is_float(text) || parse_literal(text) > most)
    throw InputError("expected a whole number up to {}, not {}", most, quote(text));
  return parse_literal(text);
}

uint32_t parse_numbered(std::string_view text, std::string_view prefix, uint32_t count) {
  uint32_t number = 0;
  if (!text.starts_with(prefix) || !read_all(text.substr(prefix.size()), number) || number >= count)
    throw InputError("expected {0}0 to {0}{1}, not {2}", prefix, count - 1, quote(text));
  return number;
}

uint32_t parse_choice(std::string_view text, std::span<const std::string_view> names, std::string_view what) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) throw InputError("unknown {} {}", what, quote(text));
  return found - names.begin();
}

uint32_t parse_operand(const Operand& operand, std::string_view text) {
  switch (operand.kind) {
    case Operand::kOptional:
      if (parse_numbered(text, "r", kRegisters) == 0)
        throw InputError("r0 cannot receive an atomic's result");
      [[fallthrough]];
    case Operand::kRegister:
    case Operand::kMatrix:
      return parse_numbered(text, "r", kRegisters);
    case Operand::kPredicate:
      return parse_numbered(text, "p", kPredicates);
    case Operand::kSpecial:
      if (text.size() > 3 && text[3] >= '0' && text[3] <= '9') return parse_numbered(text, "sr_", 256);
      return parse_choice(text, special_names(), "special register");
    case Operand::kScope:
      return parse_choice(text.substr(text.starts_with('.') ? 1 : 0), scope_names(), "scope");
    case Operand::kBuffer:
      return parse_numbered(text, "buffer", 256);
    case Operand::kScalar:
      return parse_numbered(text, "scalar", 1024);
    case Operand::kDisplacement:
      return parse_count(text, kMaxDisplacement);
    case Operand::kImmediate:
      return parse_literal(text);
    default:
      return 0;  // A label, which is resolved at the end of its kernel.
  }
}

uint32_t parse_guard(std::string_view text) {
  if (text.starts_with("@!")) return parse_numbered(text, "@!p", kPredicates) | Statement::kNegated;
  const uint32_t predicate = parse_numbered(text, "@p", kPredicates);
  if (predicate == 0) throw InputError("the guard @p0 has no encoding; use another predicate");
  return predicate;
}

const Definition& parse_mnemonic(std::string_view text, const Words& operands) {
  for (const std::string_view hint : {".cached", ".uncached", ".streaming"}) {
    if (text.ends_with(hint)) text.remove_suffix(hint.size());
  }
  if (text == "mov" && operands.size() == 2 && operands[1].starts_with("sr")) text = "mov_sr";
  const Definition* definition = find_definition(text);
  if (definition == nullptr) throw InputError("unknown instruction {}", quote(text));
  return *definition;
}

void require_count(std::string_view what, const Words& operands, size_t count) {
  if (operands.size() != count)
    throw InputError("{} takes {} operands, not {}", what, count, operands.size());
}

std::string_view parse_name(std::string_view text) {
  if (!is_name(text)) throw InputError("{} is not a valid name", quote(text));
  return text;
}

class Assembler {
 public:
  explicit Assembler(const std::string& file) : file_(file) {}

  Module run(std::string_view text) {
    while (!text.empty()) {
      std::string_view line = take(text, "\n");
      ++line_;
      try {
        statement(take(line, ";#"));
      } catch (const InputError& error) {
        throw InputError("{}:{}: {}", file_, line_, error.what());
      }
    }
    if (open_) throw InputError("{}:{}: kernel {} has no .end", file_, line_, kernel().name);
    resolve_calls();
    for (const Kernel& each : module_.kernels) validate(each);
    return std::move(module_);
  }

 private:
  struct Place {
    size_t kernel;
    uint32_t index;
  };

  Kernel& kernel() {
    if (module_.kernels.empty()) throw InputError("expected .kernel first");
    return module_.kernels.back();
  }

  Place here() {
    if (!open_) throw InputError("labels and instructions belong between .kernel and .end");
    return {module_.kernels.size() - 1, static_cast<uint32_t>(kernel().code.size())};
  }

  void statement(std::string_view text) {
    if (text.find(':') != std::string_view::npos) {
      const std::string_view label = parse_name(take(text, ":"));
      if (!labels_.emplace(label, here()).second) throw InputError("the label {} is defined twice", label);
      text = trim(text);
    }
    if (text.empty()) return;
    const uint32_t guard = text.starts_with('@') ? parse_guard(take(text, kBlanks)) : 0;
    text = trim(text);
    const std::string_view head = take(text, kBlanks);
    if (guard == 0 && head.starts_with('.')) return directive(head, split_operands(text));
    instruction(guard, head, split_operands(text));
  }

  void directive(std::string_view name, const Words& operands) {
    const auto only = [&] {
      require_count(name, operands, 1);
      return operands[0];
    };
    if (name == ".kernel") {
      if (open_) throw InputError("kernel {} has no .end", kernel().name);
      if (!names_.insert(parse_name(only())).second)
        throw InputError("the kernel {} is defined twice", only());
      module_.kernels.emplace_back().name = only();
      kernel().file = file_;
      open_ = true;
    } else if (name == ".end") {
      require_count(name, operands, 0);
      if (!std::exchange(open_, false)) throw InputError(".end has no .kernel");
    } else if (name == ".registers") {
      kernel().registers = parse_count(only(), kRegisters + 1);
    } else if (name == ".local_memory") {
      kernel().local_bytes = parse_count(only());
    } else if (name == ".workgroup_size") {
      require_count(name, operands, 3);
      for (int axis = 0; axis < 3; ++axis) kernel().workgroup[axis] = parse_count(operands[axis]);
    } else if (name == ".arguments") {
      for (const std::string_view word : operands)
        kernel().parameters.push_back(
            static_cast<Parameter>(parse_choice(word, kParameterNames, "argument kind")));
    } else if (name == ".stripped") {
      require_count(name, operands, 0);
      module_.stripped = true;
    } else {
      throw InputError("unknown directive {}", quote(name));
    }
  }

  void instruction(uint32_t guard, std::string_view mnemonic, const Words& words) {
    const Definition& definition = parse_mnemonic(mnemonic, words);
    const std::vector<Operand>& form = definition.operands;
    const size_t skipped =
        !form.empty() && form[0].kind == Operand::kOptional && words.size() < form.size() ? 1 : 0;
    require_count(definition.mnemonic, words, form.size() - skipped);
    Statement in{.definition = &definition, .guard = guard, .line = line_};
    for (size_t i = skipped; i < form.size(); ++i)
      in.operands[i] = parse_operand(form[i], words[i - skipped]);
    const Place place = here();
    if (in.action() == Action::kCall) calls_.emplace_back(place, parse_name(words[0]));
    kernel().code.push_back(in);
  }

  void resolve_calls() {
    for (const auto& [place, label] : calls_) {
      Kernel& caller = module_.kernels[place.kernel];
      const auto found = labels_.find(label);
      if (found == labels_.end() || found->second.kernel != place.kernel)
        throw InputError("{}: kernel {} has no label {}", caller.locate(place.index), caller.name, label);
      caller.code[place.index].operands[0] = found->second.index;
    }
  }

  const std::string& file_;
  Module module_;
  uint32_t line_ = 0;
  bool open_ = false;
  std::set<std::string_view> names_;
  std::map<std::string_view, Place> labels_;
  std::vector<std::pair<Place, std::string_view>> calls_;
};

}  // namespace

uint32_t parse_literal(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '_');
  float real = 0;
  int64_t whole = 0;
  const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
  if (is_float(digits) && read_all(digits, real)) return std::bit_cast<uint32_t>(real);
  if (!read_all(std::string_view(digits).substr(hex ? 2 : 0), whole, hex ? 16 : 10) ||
      whole < (hex ? 0 : INT32_MIN) || whole > UINT32_MAX) {
    throw InputError("expected a 32-bit integer or float, not {}", quote(text));
  }
  return static_cast<uint32_t>(whole);
}

Module assemble(std::string_view text, const std::string& file) { return Assembler(file).run(text); }

}  // namespace isobit::wave::isa
