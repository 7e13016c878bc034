#include "fabric/vulkan/pipeline.h"

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/sha256.h"
#include "wave/spirv.h"

namespace isobit::fabric::vulkan {
namespace {

namespace fs = std::filesystem;

// A file for each program, so that processes never merge or rewrite one another's. It starts with the SHA-256
// of the rest, since drivers trust what they are given.
class CacheFile {
 public:
  CacheFile(const Context& gpu, const std::vector<uint32_t>& spirv) {
    const auto& uuid = gpu.properties.pipelineCacheUUID;
    const std::string identity =
        gpu.info.name + gpu.info.driver + std::string(std::begin(uuid), std::end(uuid));
    if (!cache_folder().empty()) path_ = cache_folder() / "pipelines" / sha256(identity + text_of(spirv));
  }

  // Returns nothing if the file is missing or damaged.
  std::string read() const try {
    const std::string text = read_file(path_, size_t{64} << 20);
    const std::string data = text.substr(std::min<size_t>(text.size(), 64));
    return text.starts_with(sha256(data)) ? data : "";
  } catch (const InputError&) {
    return "";
  }

  void write(const std::string& data) const try {
    std::error_code ignored;
    fs::create_directories(path_.parent_path(), ignored);
    if (!path_.empty()) write_file(path_, sha256(data) + data);
  } catch (const InputError&) {
    // Without its cache file, the next run compiles the program again.
  }

 private:
  fs::path path_;
};

void save(const Context& gpu, VkPipelineCache cache, const CacheFile& file) {
  size_t size = 0;
  if (gpu.vk.GetPipelineCacheData(gpu.device, cache, &size, nullptr) != VK_SUCCESS) return;
  std::string data(size, 0);
  if (gpu.vk.GetPipelineCacheData(gpu.device, cache, &size, data.data()) == VK_SUCCESS)
    file.write(data.substr(0, size));
}

Owned<VkPipeline> compile(const Context& gpu, const wave::Program& program,
                          const std::vector<uint32_t>& spirv, VkPipelineLayout layout) {
  const Owned<VkShaderModule> shader = gpu.make(gpu.vk.CreateShaderModule, gpu.vk.DestroyShaderModule,
                                                {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                                 .codeSize = 4 * spirv.size(),
                                                 .pCode = spirv.data()},
                                                "load a program");
  const CacheFile file(gpu, spirv);
  const std::string cached = file.read();
  const Owned<VkPipelineCache> cache = gpu.make(gpu.vk.CreatePipelineCache, gpu.vk.DestroyPipelineCache,
                                                {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                                 .initialDataSize = cached.size(),
                                                 .pInitialData = cached.empty() ? nullptr : cached.data()},
                                                "make a pipeline cache");
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT width{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO_EXT,
      .requiredSubgroupSize = gpu.features.wave_width};
  VkComputePipelineCreateInfo description{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .pNext = gpu.pins_wave_width ? &width : nullptr,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = shader,
                .pName = "main"},
      .layout = layout};
  if (gpu.pins_wave_width && program.threads % gpu.features.wave_width == 0)
    description.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
  VkPipeline pipeline = VK_NULL_HANDLE;
  require(gpu.vk.CreateComputePipelines(gpu.device, cache, 1, &description, nullptr, &pipeline),
          ("compile " + program.name).c_str());
  if (cached.empty()) save(gpu, cache, file);
  return gpu.own(pipeline, gpu.vk.DestroyPipeline);
}

}  // namespace

Pipeline::Pipeline(const Context& gpu, const wave::Program& program, const std::vector<uint32_t>& spirv)
    : writes(program.buffers),
      scalars(program.scalars),
      threads(program.threads),
      instructions(program.code.size()),
      pushes_scalars(scalars <= gpu.features.scalars),
      takes_addresses(wave::takes_addresses(program, gpu.features)) {
  for (const wave::MemorySlot& memory : program.memories) {
    if (memory.kind == wave::MemorySlot::kOutput) writes[memory.position] = true;
  }
  std::vector<VkDescriptorSetLayoutBinding> slots;
  const uint32_t addresses = takes_addresses ? program.buffers : 0;
  for (uint32_t i = addresses; i < program.buffers + (pushes_scalars ? 0 : 1); ++i) {
    slots.push_back(
        {i, i < program.buffers ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1,
         VK_SHADER_STAGE_COMPUTE_BIT});
  }
  bindings = gpu.make(gpu.vk.CreateDescriptorSetLayout, gpu.vk.DestroyDescriptorSetLayout,
                      {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                       .bindingCount = static_cast<uint32_t>(slots.size()),
                       .pBindings = slots.data()},
                      "describe a program's buffers");
  VkDescriptorSetLayout set = bindings;
  const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, 4 * (scalars + 2 * addresses)};
  layout = gpu.make(gpu.vk.CreatePipelineLayout, gpu.vk.DestroyPipelineLayout,
                    {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                     .setLayoutCount = 1,
                     .pSetLayouts = &set,
                     .pushConstantRangeCount = pushes_scalars && pushed.size > 0 ? 1U : 0U,
                     .pPushConstantRanges = &pushed},
                    "describe a program's arguments");
  handle = compile(gpu, program, spirv, layout);
}

}  // namespace isobit::fabric::vulkan
