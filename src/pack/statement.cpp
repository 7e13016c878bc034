#include "pack/statement.h"

#include <algorithm>

#include "base/json_extent.h"
#include "base/printable.h"
#include "base/shortage.h"
#include "kernels/blake3/blake3.h"
#include "pack/canonical.h"
#include "pack/folder.h"

namespace isobit::pack {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kStatementFormat = 1;
constexpr const char* kReportContext = "isobit report 1\n";
constexpr std::string_view kReportEnd = "\n}\n";
constexpr std::string_view kBeforeStatement = ",\n  \"signed\": ";
constexpr std::string_view kBeforeSignature = ",\n  \"signature\": \"";
constexpr std::string_view kAfterSignature = "\"\n}\n";
constexpr size_t kSignatureDigits = 128;

constexpr uint64_t kMostReportBytes = uint64_t{4} << 30;
constexpr size_t kMostInputs = 1 << 16;
constexpr size_t kMostFiles = 1 << 24;
constexpr int kMostStatementDepth = 8;

// In the order of Statement::Role.
const std::initializer_list<std::string_view> kRoles = {"reference", "distorted", "model", "alignment"};

fs::path folder_of(const std::string& destination) {
  const bool is_standard = !destination.empty() && is_standard_output(destination);
  std::error_code ignored;
  if (is_standard && fs::is_regular_file("/dev/stdout", ignored))
    return fs::weakly_canonical("/dev/stdout").parent_path();
  if (is_standard || destination.empty() || is_pipe_or_device(destination)) return fs::current_path();
  return destination_of(destination).parent_path();
}

// A path keeps the links that it goes through, where it can, so that it holds when the folders are moved. One
// that was given whole stays so, unless it lies with the report.
std::string seen_from(const fs::path& to, const fs::path& from, const fs::path& path) {
  const fs::path whole = fs::absolute(from / path);
  const auto real = [](const fs::path& named) {
    std::error_code ignored;
    return fs::weakly_canonical(named.parent_path(), ignored) / named.filename();
  };
  const fs::path plain = whole.lexically_normal();
  if (path.is_absolute() && !is_within(plain, to))
    return is_within(real(whole), to) ? real(whole).lexically_relative(to) : path;
  return (real(plain) == real(whole) ? plain : real(whole)).lexically_relative(to);
}

std::string statement_text(const Statement& statement, const std::string& key, const fs::path& folder) {
  const auto path_of = [&](const std::string& path) {
    std::string seen = seen_from(folder, statement.folder, path);
    require_nameable(seen);
    return seen;
  };
  Json json = {{"format", kStatementFormat},
               {"key", key},
               {"options", Json::array()},
               {"arithmetic", statement.arithmetic}};
  for (const auto& [name, value] : statement.options)
    json["options"].push_back({{"name", name}, {"value", value}});
  for (const Statement::Input& input : statement.inputs) {
    const bool is_model = input.role == Statement::Role::kModel;
    Json& entry = json["inputs"].emplace_back(
        Json{{"role", kRoles.begin()[static_cast<size_t>(input.role)]},
             {"path", is_model && input.files.empty() ? input.path : path_of(input.path)},
             {"files", Json::array()}});
    if (is_model) entry["modifiers"] = input.modifiers;
    for (const Statement::File& file : input.files)
      entry["files"].push_back(
          {{"path", path_of(file.path)}, {"bytes", file.blob.bytes}, {"blake3", file.blob.blake3}});
  }
  std::string text;
  for (const char c : printable_json(std::move(json), 2)) text += c == '\n' ? "\n  " : std::string(1, c);
  return text;
}

std::string read_path(const Member& json) {
  json.require(!json.text().empty() && json.text().find('\0') == std::string::npos);
  return json.text();
}

Statement::Input read_input(const Member& json) {
  const auto role = static_cast<Statement::Role>(json["role"].choice(kRoles));
  return {role, read_path(json["path"]), role == Statement::Role::kModel ? json["modifiers"].text() : "",
          json["files"].list(0, kMostFiles, [](const Member& file) {
            return Statement::File{read_path(file["path"]),
                                   {file["blake3"].hex(64), file["bytes"].integer(0, INT64_MAX)}};
          })};
}

void read_statement(const Member& json, Statement& statement) {
  statement.inputs = json["inputs"].list(2, kMostInputs, read_input);
  json["inputs"].require(
      statement.inputs[0].role == Statement::Role::kReference &&
      std::ranges::count(statement.inputs, Statement::Role::kReference, &Statement::Input::role) == 1);
  statement.options = json["options"].list(0, kMostInputs, [](const Member& option) {
    return std::pair(option["name"].text(), option["value"].text());
  });
  const Json& versions = json["arithmetic"].object();
  for (const auto& item : versions.items())
    statement.arithmetic[item.key()] = Member{item.value(), "arithmetic"}.integer(1, INT32_MAX);
}

// Splits a report into what is signed and the signature.
std::pair<std::string_view, std::string> split_signature(std::string_view text) {
  const size_t at = text.size() - kBeforeSignature.size() - kSignatureDigits - kAfterSignature.size();
  if (at > text.size() || !text.substr(at).starts_with(kBeforeSignature) ||
      !text.ends_with(kAfterSignature)) {
    throw InputError("{}", text.find("\"signed\"") == std::string_view::npos
                               ? "it is not signed; `isobit score --key` signs a report"
                               : "it has been changed, or saved in another layout, since it was signed");
  }
  return {text.substr(0, at), std::string(text.substr(at + kBeforeSignature.size(), kSignatureDigits))};
}

Json parse_statement(std::string_view body) {
  const size_t at = body.rfind(kBeforeStatement);
  const std::string_view text = at == std::string_view::npos ? "" : body.substr(at + kBeforeStatement.size());
  const JsonExtent extent(text);
  require_memory(extent.tree_bytes, "reading the report");
  Json json = extent.depth <= kMostStatementDepth ? Json::parse(text, nullptr, false) : Json();
  if (!json.is_object()) throw InputError("it has been changed since it was signed");
  return json;
}

}  // namespace

bool is_within(const fs::path& path, const fs::path& folder) {
  return (path / "").string().starts_with((folder / "").string());
}

void require_nameable(const std::string& path) {
  if (printable(path, Controls::kKeep) != path)
    throw Fault(path, "a signed report can name only paths in UTF-8");
}

void Signer::sign(const std::function<void(const ByteSink&)>& produce, const std::string& destination,
                  const ByteSink& sink) const {
  const std::string stated = statement_text(statement, key.public_key(), folder_of(destination));
  kernels::Blake3Stream hash;
  const auto pass = [&](std::string_view bytes) {
    hash.update(bytes_of(bytes));
    sink(bytes);
  };
  // The last bytes so far are held back, since they may be those that close the report.
  std::string held;
  produce([&](std::string_view piece) {
    held += piece;
    const size_t ready = held.size() - std::min(held.size(), kReportEnd.size());
    pass(std::string_view(held).substr(0, ready));
    held.erase(0, ready);
  });
  pass(kBeforeStatement);
  pass(stated);
  sink(fmt::format("{}{}{}", kBeforeSignature, key.sign(kReportContext + kernels::to_hex(hash.digest())),
                   kAfterSignature));
}

SignedReport::SignedReport(const std::string& path) : SignedReport(contents_of(media::Location(path)), path) {
  // A file that has been removed, such as a shell's here-document, lies in no folder.
  std::error_code ignored;
  statement.folder = (fs::is_symlink(path) ? fs::canonical(path, ignored) : fs::path(path)).parent_path();
  if (statement.folder.empty()) statement.folder = ".";
}

SignedReport::SignedReport(const cmaf::File& file, const std::string& path) {
  blaming(path, [&] {
    if (file.size == 0 || file.read(0, 1) != "{")
      throw InputError("it is neither a package nor a JSON report");
    if (file.size > kMostReportBytes)
      throw InputError("it is larger than the limit of {} bytes", kMostReportBytes);
    require_memory(file.size, "reading it");
    text = file.read(0, file.size);
    const auto [body, signature] = split_signature(text);
    const Json parsed = parse_statement(body);
    const Member json{parsed, "signed"};
    if (const int64_t format = json["format"].integer(1, INT64_MAX); format != kStatementFormat)
      throw InputError("its signature is of format {}, from a newer isobit", format);
    id = blake3(body);
    key = json["key"].hex(64);
    if (!is_signed_by(key, kReportContext + id, Member{Json(signature), "signature"}.hex(kSignatureDigits)))
      throw InputError("its signature is wrong: it has been changed since it was signed");
    read_statement(json, statement);
  });
}

}  // namespace isobit::pack
