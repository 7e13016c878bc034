// A signed report without its signature. It is signed here, or nothing past the signature would be reached.
#include "fuzz/target.h"
#include "pack/folder.h"
#include "pack/score_comparison.h"
#include "pack/statement.h"

namespace isobit::fuzz {
namespace {

using namespace pack;

constexpr std::string_view kScored =
    R"({"format": 1, "models": [{"sha256": "01"}], "run": {"seconds": 1}, "results": [{"path": "a.mp4", )"
    R"("digest": "23", "warnings": ["a: \"b\""], "series": {"vmaf": [90.5, null]}}, {"path": "b", "error": "no"}])"
    "\n}\n";
constexpr std::string_view kBeforeSignature = ",\n  \"signature\"";

const Key& key() {
  static const Key read = Key::read_private(ISOBIT_PACKAGES "/test-key");
  return read;
}

bool run(std::string_view input) {
  const std::string text = fmt::format("{}{}: \"{}\"\n}}\n", input, kBeforeSignature,
                                       key().sign("isobit report 1\n" + blake3(input)));
  bool agrees = false;
  return succeeds<InputError>([&] {
           const SignedReport report(cmaf::File::in_memory(text), "report");
           require(report.statement.inputs.front().role == Statement::Role::kReference,
                   "the reference is first");
           agrees = report_differences(report.text, kScored).empty();
         }) &&
         agrees;
}

Seeds seeds() {
  using enum Statement::Role;
  const std::vector<Statement::File> files = {{"a.mp4", {blake3("a"), 1}}};
  const Signer signer{
      key(),
      {".",
       {{kReference, "a.mp4", "", files}, {kDistorted, "a.mp4", "", files}, {kModel, "v1", "name=b"}},
       {{"subsample", "2"}},
       {{"psnr", 1}}}};
  std::string text;
  signer.sign([](const ByteSink& sink) { sink(kScored); }, "",
              [&](std::string_view bytes) { text += bytes; });
  return {text.substr(0, text.rfind(kBeforeSignature))};
}

}  // namespace

const Target kSigned = {"signed", seeds, run};

}  // namespace isobit::fuzz
