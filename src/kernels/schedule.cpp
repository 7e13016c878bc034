#include "kernels/schedule.h"

#include <map>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/integer.h"
#include "wave/recorder.h"

namespace isobit::kernels {

void Arguments::add(const Stack& stack) {
  add(stack.buffer);
  scalars.insert(scalars.end(), {stack.offset, stack.pitch, stack.stride});
}

const wave::Program& cached_program(const std::string& name, int threads, const std::function<void()>& body,
                                    bool is_trusted) {
  static std::mutex mutex;
  static std::map<std::string, wave::Program> programs;
  const std::lock_guard lock(mutex);
  auto found = programs.find(name);
  if (found == programs.end()) {
    found = programs.emplace(name, wave::record(name, threads, body)).first;
    found->second.is_trusted = is_trusted;
  }
  return found->second;
}

Stack Schedule::frames_in(BufferId buffer, int plane, int first) const {
  const FrameLayout layout = shape_.layout();
  return {buffer,
          static_cast<uint32_t>(first * layout.size + layout.offset[plane]),
          static_cast<uint32_t>(layout.pitch[plane]),
          static_cast<uint32_t>(layout.size),
          static_cast<uint32_t>(format().plane_width(plane)),
          static_cast<uint32_t>(format().plane_height(plane))};
}

Stack Schedule::reference(int plane, int back) const {
  return frames_in(BufferId::kReference, plane, shape_.history - back);
}

Stack Schedule::distorted(int plane, int back) const {
  Stack stack = frames_in(BufferId::kDistorted, plane,
                          (shape_.distorted_history - back) * shape_.videos + only_.value_or(0));
  if (only_) stack.stride *= shape_.videos;
  return stack;
}

Stack Schedule::scratch_stack(uint32_t width, uint32_t height, uint32_t sample_bytes, uint32_t count) {
  const uint32_t pitch = round_up<uint32_t>(width * sample_bytes, kAlignment);
  return {scratch(size_t{pitch} * height * count), 0, pitch, pitch * height, width, height};
}

BufferId Schedule::add(const OwnBuffer& buffer) {
  buffers_.push_back(buffer);
  return static_cast<BufferId>(static_cast<size_t>(BufferId::kFirstOwn) + buffers_.size() - 1);
}

void Schedule::launch(const wave::Program& program, wave::Extent grid, Arguments arguments) {
  if (arguments.buffers.size() != program.buffers || arguments.scalars.size() != program.scalars) {
    throw Error("{} takes {} buffers and {} scalars, not {} and {}", program.name, program.buffers,
                program.scalars, arguments.buffers.size(), arguments.scalars.size());
  }
  if (grid.x > 0 && grid.y > 0 && grid.z > 0) launches_.push_back({&program, grid, std::move(arguments)});
}

}  // namespace isobit::kernels
