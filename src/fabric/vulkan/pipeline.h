// A program compiled for a Vulkan device. What the driver compiles is kept in the user's cache folder.
#pragma once

#include <string>
#include <vector>

#include "fabric/vulkan/context.h"

namespace isobit::fabric::vulkan {

struct Pipeline final : Module {
  Pipeline(const Context& gpu, const wave::Program& program, const std::vector<uint32_t>& spirv);

  // Whether the program may write each buffer.
  std::vector<bool> writes;
  uint32_t scalars;
  size_t threads;       // Of a workgroup.
  size_t instructions;  // It stands for the time that a thread takes.
  // Scalars that are not pushed go in a uniform buffer.
  bool pushes_scalars;
  // A pipeline that takes addresses has no bindings. See wave::takes_addresses.
  bool takes_addresses;
  Owned<VkDescriptorSetLayout> bindings;
  Owned<VkPipelineLayout> layout;
  Owned<VkPipeline> handle;
};

inline std::string text_of(const std::vector<uint32_t>& spirv) {
  return {reinterpret_cast<const char*>(spirv.data()), 4 * spirv.size()};
}

}  // namespace isobit::fabric::vulkan
