#include <cstring>

#include "isa/binary.h"
#include "isa_samples.h"
#include "isa_support.h"
#include "wave/occupancy.h"

namespace isobit::wave::isa {
namespace {

using testing::HasSubstr;

Words words_of(const std::string& bytes, size_t offset, size_t count) {
  Words words(count);
  std::memcpy(words.data(), bytes.data() + offset, 4 * count);
  return words;
}

TEST(Binary, Version1HasUpstreamsLayoutAndEncoding) {
  const std::string bytes = write_binary(assemble(kSample, "s.wave"));
  EXPECT_EQ(words_of(bytes, 0, 8), (Words{0x45564157, 1, 32, 76, 108, 8, 116, 36}));
  EXPECT_EQ(words_of(bytes, 32, 19),
            (Words{0x41040020, 0x41060010, 0x3fc00000, 0x3f000030, 0x29010330, 0x04000000, 0x3f000140,
                   0x38080700, 0x01080804, 0x09000000, 0x3f000070, 64, 0x3f000060, 0x3d000280, 0x06070002,
                   0x3f000090, 0x00040400, 0x06000000, 0x3f000080}));
  EXPECT_EQ(bytes.substr(108, 8), std::string("row_sad\0", 8));
  EXPECT_EQ(words_of(bytes, 116, 9), (Words{1, 108, 10, 0, 64, 1, 1, 0, 76}));
}

TEST(Binary, Version2AppendsFeaturesAndArguments) {
  const std::string bytes =
      write_binary({{kernel_of(".arguments scalar, output, input|buffer_load_u16 r1, r2, buffer1, 6")}});
  EXPECT_EQ(words_of(bytes, 4, 1), Words{2});
  EXPECT_EQ(words_of(bytes, 32, 2), (Words{0xb8010210, 0x00000601}));
  EXPECT_EQ(words_of(bytes, bytes.size() - 20, 5), (Words{1 << 8, 3, 0, 2, 1}));
}

TEST(Binary, ReadsAStrippedModuleWithUpstreamsMetadataOffset) {
  const std::string bytes = write_binary(assemble(".stripped\n" + std::string(kSample), "s.wave"));
  std::string upstream = bytes;
  upstream.replace(24, 4, 4, '\0');
  EXPECT_EQ(write_binary(assemble(disassemble(read_binary(upstream, "s.wbin")), "s.wave")), bytes);
}

TEST(Binary, EveryInstructionRoundTrips) {
  const Module module = every_instruction();
  const std::string bytes = write_binary(module);
  EXPECT_EQ(write_binary(assemble(disassemble(read_binary(bytes, "a.wbin")), "a.wave")), bytes);
}

TEST(Assembler, ErrorsGiveFileLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"nop|jump r1", "k.wave:4: unknown instruction \"jump\""},
      {"@p0 halt", "k.wave:3: the guard @p0 has no encoding"},
      {"iadd r1, r2", "k.wave:3: iadd takes 3 operands, not 2"},
      {"iadd r1, r2, sr_lane_id", "k.wave:3: expected r0 to r254"},
      {"mov r1.lo, r2", "k.wave:3: expected r0 to r254"},
      {"dadd r31, r0, r2", "k.wave:3: dadd: r32 is beyond the kernel's 32 registers"},
      {"mov_imm r1, 4294967296", "k.wave:3: expected a 32-bit"},
      {"local_atomic_add r0, r1, r2", "k.wave:3: r0 cannot receive"},
      {"loop|endif", "k.wave:4: endif: has no matching block"},
      {"if p0|else|else|endif", "k.wave:5: else: has no matching block"},
      {"nop|if p1", "k.wave:4: if: is never closed"},
      {"break p1", "k.wave:3: break: is outside any loop"},
      {"@p1 barrier", "k.wave:3: barrier: takes no guard"},
      {"call nowhere", "k.wave:3: call: kernel k has no label nowhere"},
      {"call f|loop|f: nop|endloop", "k.wave:3: call: calls into a block"},
      {".arguments input|buffer_store_u8 r0, r1, buffer0, 0",
       "k.wave:4: buffer_store_u8: writes to an input"},
  };
  for (const auto& item : cases)
    EXPECT_THAT(test::message_of<InputError>([&] { kernel_of(item.first); }), HasSubstr(item.second));
}

TEST(Binary, EveryTruncationIsRefused) {
  const std::string bytes = write_binary(assemble(kSample, "s.wave"));
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(read_binary(bytes.substr(0, size), "s.wbin"), InputError) << size;
}

TEST(Occupancy, FollowsTheEquationAndTheOtherLimits) {
  Words at_most;
  Words at_32;
  for (const Core& core : known_cores()) {
    at_most.push_back(occupancy(core, {core.max_registers, 64, 0}).by_registers);
    at_32.push_back(occupancy(core, {32, 64, 0}).by_registers);
  }
  EXPECT_EQ(at_most, (Words{8, 8, 16, 13}));
  EXPECT_EQ(at_32, (Words{64, 64, 64, 52}));
  const Core& ampere = known_cores()[0];
  EXPECT_EQ(occupancy(ampere, {32, 256, 48 << 10}).waves, 24);
  EXPECT_EQ(occupancy(ampere, {32, 256, 48 << 10}).limit, "local memory");
  EXPECT_EQ(occupancy(ampere, {8, 256, 0}).limit, "wave slots");
  EXPECT_EQ(occupancy(known_cores()[3], {129, 32, 0}).groups, 0);
}

}  // namespace
}  // namespace isobit::wave::isa
