#include <algorithm>
#include <cstring>
#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "base/integer.h"
#include "cli/commands.h"
#include "cli/wave_programs.h"
#include "engine/placement.h"
#include "fabric/registry.h"
#include "isa/machine.h"
#include "isa/text.h"
#include "metrics/text.h"
#include "wave/checker.h"

namespace isobit::cli {
namespace {

namespace isa = wave::isa;
using Memory = std::vector<std::byte>;
using Spans = std::vector<std::span<std::byte>>;

constexpr uint32_t kMaxBufferBytes = 128 << 20;
constexpr size_t kDefaultFlatBytes = 1 << 20;
constexpr size_t kFlatAlignment = 16;

struct RunArguments {
  WaveSource source;
  std::string fabric = "machine";
  std::vector<std::string> buffers;
  std::vector<std::string> scalars;
  std::vector<std::string> prints;
  std::vector<std::string> saves;
  std::string grid = "1";
  std::string workgroup;
  bool force = false;
  int wave_width = 32;
  int steps = static_cast<int>(wave::Emulation{}.step_limit);
};

uint32_t parse_word(std::string_view option, std::string_view text, uint32_t least = 0,
                    uint32_t most = UINT32_MAX) try {
  const uint32_t value = isa::parse_literal(text);
  if (value < least || value > most) throw InputError("expected a number from {} to {}", least, most);
  return value;
} catch (const InputError& error) {
  throw UsageError("{} {}: {}", option, text, error.what());
}

std::array<uint32_t, 3> parse_size(std::string_view option, std::string_view text) {
  const std::vector<std::string_view> parts = metrics::split(text, ',');
  if (parts.size() > 3) throw UsageError("{} {}: expected X, X,Y or X,Y,Z", option, text);
  std::array<uint32_t, 3> size = {1, 1, 1};
  for (size_t axis = 0; axis < parts.size(); ++axis) size[axis] = parse_word(option, parts[axis], 1, 65535);
  return size;
}

Memory make_buffer(std::string_view text) {
  const std::string_view rest = text.substr(text.find(':') + 1);
  if (text.starts_with("zeros:")) return Memory(parse_word("--buffer", rest, 1, kMaxBufferBytes));
  std::string contents;
  if (text.starts_with("words:")) {
    for (const std::string_view item : metrics::split(rest, ',')) {
      const uint32_t word = parse_word("--buffer", item);
      contents.append(reinterpret_cast<const char*>(&word), sizeof word);
    }
  } else {
    contents = read_file(text, kMaxBufferBytes);
    if (contents.empty()) throw InputError("{}: the file is empty", text);
  }
  const std::span<const std::byte> bytes = std::as_bytes(std::span(contents));
  return {bytes.begin(), bytes.end()};
}

// A launch's memories and scalars. For a kernel with flat memory, the user's buffers lie in one memory, and
// their offsets come before the scalars.
struct Data {
  Data(const RunArguments& options, bool flat) {
    for (const std::string& text : options.buffers) memories.push_back(make_buffer(text));
    if (flat && memories.empty()) memories.emplace_back(kDefaultFlatBytes);
    buffers.assign(memories.begin(), memories.end());
    if (flat && !options.buffers.empty()) flatten();
    for (const std::string& text : options.scalars) scalars.push_back(parse_word("--scalar", text));
  }

  void flatten() {
    Memory whole;
    for (const Memory& memory : memories) {
      whole.resize(round_up(whole.size(), kFlatAlignment));
      if (whole.size() + memory.size() > UINT32_MAX) throw UsageError("flat memory holds at most 4 GiB");
      scalars.push_back(whole.size());
      whole.insert(whole.end(), memory.begin(), memory.end());
    }
    for (size_t i = 0; i < buffers.size(); ++i) buffers[i] = {whole.data() + scalars[i], buffers[i].size()};
    memories.resize(1);
    memories[0] = std::move(whole);
  }

  std::span<std::byte> buffer(std::string_view option, std::string_view number) const {
    if (buffers.empty()) throw UsageError("{} {}: there are no buffers", option, number);
    return buffers[parse_word(option, number, 0, buffers.size() - 1)];
  }

  std::vector<Memory> memories;
  Spans buffers;  // The user's, within the memories.
  std::vector<uint32_t> scalars;
};

std::shared_ptr<fabric::Device> open_gpu(const std::string& text) {
  const engine::FabricName name = engine::FabricName::parse(text);
  if (name.kind == "auto" || name.kind == "cpu" || name.kind == "reference")
    throw UsageError("--fabric {}: expected machine, emulator or a GPU", text);
  fabric::Probe found{.id = "", .device = nullptr, .problem = "no such device"};
  fabric::probe_gpus([&](const fabric::Probe& probe) {
    if (probe.id == name.kind || probe.id == fmt::format("{}:{}", name.kind, name.index)) found = probe;
    return found.id.empty();
  });
  if (!found.device) throw DeviceError("{} is not available: {}", text, found.problem);
  return found.device;
}

// The emulator goes first, on a copy, since a GPU stops neither a bad access nor an endless loop.
void run_on_gpu(const std::string& name, const wave::Program& program, const wave::Emulation& launch) {
  const std::shared_ptr<fabric::Device> device = open_gpu(name);
  wave::check_limits(program, device->info().limits);
  std::vector<Memory> copies;
  for (const std::span<std::byte> memory : launch.buffers) copies.emplace_back(memory.begin(), memory.end());
  const Spans spans(copies.begin(), copies.end());
  wave::Emulation trial = launch;
  trial.buffers = spans;
  wave::emulate(program, trial);

  std::vector<std::unique_ptr<fabric::Buffer>> owners;
  std::vector<const fabric::Buffer*> buffers;
  const std::unique_ptr<fabric::Queue> queue = device->make_queue();
  for (const std::span<std::byte> memory : launch.buffers) {
    buffers.push_back(owners.emplace_back(device->allocate(memory.size())).get());
    queue->upload(*buffers.back(), 0, memory);
  }
  queue->launch(device->load(program), launch.grid, buffers, launch.scalars);
  for (size_t i = 0; i < buffers.size(); ++i) queue->download(launch.buffers[i], *buffers[i], 0);
  queue->wait();
}

void launch(const RunArguments& options, const WaveKernel& kernel, Data& data) {
  std::optional<wave::Program> program;
  if (options.fabric != "machine") program = kernel.program();
  if (program && kernel.from_file && kernel.from_file->is_flat()) data.scalars.resize(program->scalars);
  const auto [x, y, z] = parse_size("--grid", options.grid);
  const Spans spans(data.memories.begin(), data.memories.end());
  const wave::Emulation emulation{.grid = {x, y, z},
                                  .buffers = spans,
                                  .scalars = data.scalars,
                                  .wave_width = options.wave_width,
                                  .step_limit = static_cast<uint64_t>(options.steps)};
  if (!program) return isa::run_machine(kernel.kernel(), emulation);
  if (options.fabric == "emulator") return wave::emulate(*program, emulation);
  run_on_gpu(options.fabric, *program, emulation);
}

// Little-endian words in hex, eight to a line. A last one that is short reads as if zeros followed.
std::string dump(std::span<const std::byte> bytes) {
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 4) {
    uint32_t word = 0;
    std::memcpy(&word, &bytes[at], std::min<size_t>(4, bytes.size() - at));
    text += fmt::format("{:08x}{}", word, at % 32 == 28 || at + 4 >= bytes.size() ? '\n' : ' ');
  }
  return text;
}

void run(RunArguments& options) {
  WaveKernel kernel = options.source.load().front();
  if (!options.workgroup.empty()) {
    if (!kernel.from_file || kernel.from_file->workgroup[0] != 0)
      throw UsageError("--workgroup: the kernel sets its own size");
    kernel.from_file->workgroup = parse_size("--workgroup", options.workgroup);
  }
  Data data(options, kernel.from_file && kernel.from_file->is_flat());
  std::vector<std::string> inputs = options.buffers;
  inputs.push_back(options.source.path);
  OutputGuard guard(inputs, options.force);
  std::vector<std::function<void()>> outputs;
  for (const std::string& text : options.saves) {
    const metrics::Assignment save(text);
    const std::string path(save.value.value_or(""));
    if (path.empty()) throw UsageError("--save {}: expected NUMBER=FILE", text);
    const std::span<std::byte> bytes = data.buffer("--save", save.name);
    // A buffer has no header, so only its size can tell.
    const auto has_its_size = [&](const std::filesystem::path& file) {
      return file_size(file) == bytes.size();
    };
    guard.admit(path, {"of this buffer's size", "", has_its_size});
    outputs.emplace_back([=] {
      write_file(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    });
  }
  for (const std::string& number : options.prints)
    outputs.emplace_back([bytes = data.buffer("--print", number)] { write_file("-", dump(bytes)); });
  launch(options, kernel, data);
  attempt_each(outputs);
}

}  // namespace

void add_wave_run(Command parent) {
  const Command command = parent.subcommand("run", "Run a kernel (by default a file's first)");
  const auto options = std::make_shared<RunArguments>();
  options->source.declare(command);
  command.text(
      "--fabric", options->fabric,
      "machine (the default: every instruction, on registers), emulator, or a GPU from `isobit fabrics`");
  command.list("--buffer", options->buffers, "The next buffer: a file, zeros:BYTES or words:A,B,...");
  command.list("--scalar", options->scalars, "The next scalar: an integer or a float");
  command.text("--grid", options->grid, "Workgroups: X, X,Y or X,Y,Z (1)");
  command.text("--workgroup", options->workgroup, "Threads, likewise, if the kernel leaves them open (32)");
  command.integer("--wave-width", options->wave_width, 1, 64, "Of the machine or the emulator (32)");
  command.integer("--steps", options->steps, 1, INT32_MAX,
                  "The most instructions that a workgroup may run (10000000)");
  command.list("--print", options->prints, "Afterwards print this buffer, counted from 0, as words in hex");
  command.list("--save", options->saves, "NUMBER=FILE: afterwards write that buffer to the file");
  declare_force(command, options->force);
  command.on_run([options] { run(*options); });
}

}  // namespace isobit::cli
