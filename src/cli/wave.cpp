#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "cli/commands.h"
#include "cli/wave_programs.h"
#include "isa/binary.h"
#include "isa/text.h"
#include "report/table.h"
#include "wave/checker.h"
#include "wave/occupancy.h"
#include "wave/ptx.h"
#include "wave/source.h"
#include "wave/spirv.h"

namespace isobit::cli {
namespace {

namespace isa = wave::isa;
using std::to_string;

struct WaveArguments {
  WaveSource source;
  std::string output = "-";
  std::string target;
  bool strip = false;
  bool force = false;
  int threads = wave::Limits{}.threads;
  int local_bytes = wave::Limits{}.local_bytes;
  int buffers = wave::Limits{}.buffers;
  int registers = 0;

  void write(std::string_view contents, const OutputKind& kind) const {
    OutputGuard({source.path}, force).admit(output, kind);
    write_file(output, contents);
  }
};

void list(WaveArguments& options) {
  std::vector<report::Row> rows = {
      {"program", "step", "threads", "local bytes", "buffers", "scalars", "operations"}};
  for_each_built_in(options.source.metrics, [&](std::string_view step, const wave::Program& program) {
    rows.push_back({program.name, std::string(step), to_string(program.threads),
                    to_string(program.local_bytes), to_string(program.buffers), to_string(program.scalars),
                    to_string(program.code.size())});
    return true;
  });
  write_file("-", report::format_table(rows, "<<>>>>>"));
}

void assemble(WaveArguments& options) {
  if (options.output.empty()) throw UsageError("asm needs -o FILE.wbin, or -o - for standard output");
  isa::Module module = options.source.load_module();
  module.stripped = module.stripped || options.strip;
  options.write(isa::write_binary(module), {"a .wbin module", R"(WAVE[\x01\x02]\x00)"});
}

// A person's assembly text differs from what would be printed for it, if only by a comment.
bool is_disassembly(const std::filesystem::path& path) try {
  const std::string text = read_file(path, kMaxWaveBytes);
  return isa::disassemble(isa::assemble(text, path)) == text;
} catch (const InputError&) {
  return false;
}

void disassemble(WaveArguments& options) {
  options.write(isa::disassemble(options.source.load_module()),
                {"text from isobit wave dis", "", is_disassembly});
}

bool sees_waves(const wave::Instruction& in) {
  using enum wave::Op;
  return in.op == kWaveSum || in.op == kShuffle || in.op == kLaneId || in.op == kWaveWidth;
}

void check(WaveArguments& options) {
  const wave::Limits limits{.threads = options.threads,
                            .local_bytes = static_cast<uint32_t>(options.local_bytes),
                            .buffers = static_cast<uint32_t>(options.buffers)};
  std::string text;
  for (const WaveKernel& kernel : options.source.load()) {
    const wave::Program program = kernel.program();
    try {
      wave::check_limits(program, limits);
    } catch (const DeviceError& error) {
      throw InputError("{}: {}", options.source.path, error.what());
    }
    text +=
        fmt::format("{}: portable, with {} threads, {} bytes of local memory, {} buffers and {} scalars\n",
                    program.name, program.threads, program.local_bytes, program.buffers, program.scalars);
    if (std::ranges::any_of(program.code, sees_waves))
      text += "  It uses waves. Whether its result depends on their width is not checked.\n";
  }
  write_file("-", text);
}

std::string translation(const wave::Program& program, const std::string& target) {
  if (target == "ir") return wave::listing(program);
  if (target == "ptx") return wave::to_ptx(program, wave::kMinPtxCapability);
  if (target.starts_with("spirv")) {
    wave::Features features = target == "spirv" ? wave::Features::all() : wave::Features{};
    features.buffer_addresses = false;  // A built-in program gets the bindings that any other does.
    const std::vector<uint32_t> words = wave::to_spirv(program, features);
    return {reinterpret_cast<const char*>(words.data()), 4 * words.size()};
  }
  using enum wave::Language;
  return wave::to_source(program, target == "sycl" ? kSycl : target == "hip" ? kHip : kMetal);
}

// The listing, PTX, SPIR-V that names no generator, and source.
constexpr std::string_view kTranslationStart =
    R"(\S+: \d+ threads, \d+ local bytes\n|\.version [.\d]+\n\.target \w+\n\.address_size 64\n\.extern |)"
    R"(\x03\x02#\x07[\s\S]{4}\x00{4}|// \S+, translated from WAVE by isobit\.\n)";

void translate(WaveArguments& options) {
  if (options.target.empty())
    throw UsageError("translate needs --to; `isobit wave translate --help` lists the targets");
  const std::vector<WaveKernel> kernels = options.source.load();
  if (kernels.size() > 1 && (options.target == "ptx" || options.target.starts_with("spirv")))
    throw UsageError("{} has {} kernels; choose one with --kernel", options.source.path, kernels.size());
  std::string text;
  for (const WaveKernel& kernel : kernels) text += translation(kernel.program(), options.target);
  options.write(text, {"a translation by isobit", kTranslationStart});
}

void occupancy(WaveArguments& options) {
  std::string text;
  for (const isa::Kernel& kernel : options.source.load_module().kernels) {
    const wave::Demand demand{options.registers != 0 ? options.registers : kernel.launch_registers(),
                              kernel.launch_threads(), kernel.launch_local_bytes()};
    std::vector<report::Row> rows = {
        {"core", "waves by registers", "workgroups", "waves", "slots", "limited by"}};
    for (const wave::Core& core : wave::known_cores()) {
      const wave::Occupancy found = wave::occupancy(core, demand);
      rows.push_back({std::string(core.name), to_string(found.by_registers), to_string(found.groups),
                      to_string(found.waves), to_string(core.wave_slots), std::string(found.limit)});
    }
    text += fmt::format("{}{}: {} registers, {} threads, {} bytes of local memory\n{}",
                        text.empty() ? "" : "\n", kernel.name, demand.registers, demand.threads,
                        demand.local_bytes, report::format_table(rows, "<>>>><"));
  }
  write_file("-", text);
}

struct Tool {
  Tool(Command parent, const std::string& name, const std::string& help, void (*action)(WaveArguments&))
      : command(parent.subcommand(name, help)) {
    if (action != list) options->source.declare(command);
    command.on_run([action, kept = options] { action(*kept); });
  }
  void add_output() const {
    command.text("-o,--output", options->output, "The file to write, or - for standard output");
    declare_force(command, options->force);
  }

  Command command;
  std::shared_ptr<WaveArguments> options = std::make_shared<WaveArguments>();
};

}  // namespace

void add_wave(Command root) {
  const Command parent = root.subcommand("wave", "Assemble, check, run and translate GPU programs");
  parent.on_run([] { throw UsageError("no tool given; `isobit wave --help` lists them"); });

  const Tool lister(parent, "list", "List the built-in programs", list);
  lister.command.list("--metric", lister.options->source.metrics,
                      "Only this metric's, with any options. May be repeated");

  const Tool assembler(parent, "asm", "Write a .wbin module", assemble);
  assembler.options->output.clear();
  assembler.add_output();
  assembler.command.flag("--strip", assembler.options->strip, "Leave out the kernels' names");

  Tool(parent, "dis", "Print assembly text", disassemble).add_output();

  const Tool checker(parent, "check",
                     "Check for one result on every device, and against the smallest one's limits", check);
  checker.command.integer("--max-threads", checker.options->threads, 1, 1024, "In a workgroup (256)");
  checker.command.integer("--max-local-bytes", checker.options->local_bytes, 0, 1 << 20,
                          "Of local memory (16384)");
  checker.command.integer("--max-buffers", checker.options->buffers, 0, 256, "In a launch (8)");

  add_wave_run(parent);

  const Tool translator(parent, "translate", "Check, and write another language", translate);
  translator.command.choice("--to", translator.options->target,
                            {"ir", "ptx", "spirv", "spirv-floor", "sycl", "hip", "metal"},
                            "The language; spirv-floor is for the smallest device");
  translator.add_output();

  const Tool estimator(parent, "occupancy", "Estimate the resident waves on each vendor's core", occupancy);
  estimator.command.integer("--registers", estimator.options->registers, 1, 256,
                            "Of a thread, instead of the kernel's count");
}

}  // namespace isobit::cli
