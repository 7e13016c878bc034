#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "base/sha256.h"
#include "codec/base_frame.h"
#include "codec/entropy.h"
#include "codec/refinement.h"
#include "pieces.h"
#include "support/support.h"

namespace isobit::codec {
namespace {

using testing::HasSubstr;

Data from_hex(std::string_view hex) {
  Data data;
  for (size_t i = 0; i < hex.size(); i += 2)
    append(data, std::stoi(std::string(hex.substr(i, 2)), nullptr, 16), 1);
  return data;
}

// Version 1, for ever.
Coded pinned() {
  Coded coded;
  coded.piece = {{18, 9, Chroma::k420, 10}, 4};
  coded.base = from_hex(
      "495342420112000900140428024100000012000000028d5582ab158667000000000000000000866600000000000000000083"
      "330190001600855500000000000000000082ab000000000000000086ab8155000c0088000000000000855500000082ab1400"
      "000081c7838e000081c700000081c7000000855600000081c712000000833400000000008333833300000000833300833315"
      "0000000000000000000000000000000000000000900000001100000000000000000000000000000000900015000000000000"
      "00000000000082000000000082000082008a0018000081c7000081c70000000000000080e40080e40080e480e480e4846f80"
      "e481c780e40c008346880181170080ba0081d1005d0080ba09000000880084000000008400028aab85550000000000000886"
      "ab0084000082ab008155815511864a840081b78125809280928092000080920000000000008092098aa980c3818681866262"
      "006262058b51819082bb00640190000000000a833300866700000083330000833305866584cd819a819a819a078aab811181"
      "110081118111811105899a833382660080cd038b85828f81ec01900001900000038555008aab1887fd80e400720080e40000"
      "000000720000007272727272815580e40080e41389c64c008098812f00809880980080980000000000812f80980080980b8b"
      "1c80e4811c3980ab00811c72000072118b5f80e4813f00000080b6005b008089002e005b005b098d3026812f00812f002600"
      "260a8e188082006200808200410041068fdf0000000021891f8a00a849080b2ad984030fec01009c15473f2f67860060b003"
      "00cdc414005dc47c00ade31803a265e69b973a3416dbeb08007a3a4400cc9c030cf921d100569c29006cfe0200dc31f821d4"
      "e6bf00fa2d0100b3ed0900df8854327cf1a935e6bb1301f16b579def6e0e00d5430100bfca92b4644343003f580100433d12"
      "11a173d4d49fd8cac83b5c80aefe810d6b08511f46c74954a5d65f1896f4c158f1048cb59d648334ff9524025f16ee46770c"
      "e6695037c9ef10d270625dae08a89692e333c7a5d4dbf04df446c65de64d7aac3899e318861e940d756e76006b865e82fea4"
      "2cb89070cb23fc2167ea306660e64b77b810ca55b2648de9c8310fcbfd670f234992afbc5834f5df5f8c920d329259d61f");
  coded.refinement = from_hex(
      "495342520112000900010a041607e5000000b2000000001000833300833300000000833300000000000086671987ff82ab00"
      "0000000000000082ab0000000000000000000000000082ab0882008400820084000000820082000300880088000c838f838e"
      "838e81c700000081c700000081c70d000085560085550000000000000085551500008aab0000000000000000000000000000"
      "00000085550382ab82ab8aaa0885550082ab000085550082ab088155840082ab815581550082ab82ab128667000000833383"
      "3300000000000000000000008333048800000088000900840084000000008400008400120082ab82ab85540082ab00000000"
      "0000000000000082ab09000000008aab000000855518808d823581a8811a835281a800808d00811a00811a0000811a00811a"
      "000000000000808d1d81af835c80d881af00835e80d880d880d8000000000080d8000080d80000000000000000000080d80d"
      "813b8276813b827684ed813b00000000813b00813b180081488330008148000081ec00008148814880a4000081ec80a480a4"
      "81480000000080a415811e817d80bf80bf81d980bf5f80bf5f811e80bf811e000000817d817d5f80bf0080bf1a827e5b5b81"
      "115b80b6811180b680b680b65b5b80b60000008111816c5b811181115b00005b5b180080d280d280d280d269813b0081a500"
      "006900813b690081a469813b81a4813b0080d2691e006c6c6c00006c81af6c80d800814380d880d880d880d880d880d880d8"
      "0082ee00006c00006c00006c1c81b7490080924981254980920081254980db80924980db008092824c8092816e80db80db49"
      "00000000491980cd66006600660080cd8133660080cd80cd66668133819c668133819a80cd8133006680cd1c814800000080"
      "a480a40080a480a40080a4000080a480a4814880a480a4828c80a481ec000000814880a40080a41d0080c3000080c3000080"
      "c3000000000000818600849380c380c300824980c30080c380c3000080c380c31c0081480000000080a480a480a40080a480"
      "a40080a4000080a481e80080a480a48148814880a481ec80a480a480a41e0000000000817800000081748174000000000081"
      "7481748174000081740000817481740081740081741a00000000000000000000000000000000819a0000819a00819a833381"
      "9a0086651c000000000000000000000000000000000000000088000000000000008800180000000000000000000000000084"
      "000000840000000000840000840000000000000000000000000000000000000000000000000000000000000000188fa40000"
      "000000000000000000000000002e0000000000002e01900014899983d7008148000000000000000080a400000000000080a4"
      "028c008400038333866786660386678666833303855685558555048c00000084000c89250000000000824900824900008249"
      "0190000c855685550000000000000000008555158334833300000000008333000000008333000000000000008333001e0085"
      "5600000000000000008555000000000000000000000000000000000000855510880000008400000000000000000000000084"
      "00118556000000000000000000000085550000008555000190001600817482eb81740082e900008174817481740000000000"
      "81740000000081741a8200008200000000000082000000820000008200008400000000000000000082001c81c700000081c7"
      "000081c7838f81c70000000000000000000081c70081c70000000081c7140000000000840084000000000000000084000000"
      "000084001a813b00813b00000082770000008276000000008276813b00813b000000813b00813b813b1c8111811100811181"
      "118111000081110000000000822300008111811181110000008111811100811181111c008155815500000000000000000000"
      "00000082ab82ab81558401000000008155000081551880c383d0818680c30080c30080c30000000080c300000080c30080c3"
      "80c3818600818681861e00822f0081740080ba80ba00000000817480ba80ba000080ba82eb817400000080ba008174000000"
      "0080ba1a8218000000000080b2821680b2008164000080b280b280b280b280b280b280b280b2821680b2000080b21a833000"
      "0000000000819a0000819a819a0000819a819a819a00000000819a000000819a1a81c700000081c70081c781c70000000000"
      "81c7000000000081c7838f0000000081c71e0000000000000000000000000000000000838f00838e838e000000000081c700"
      "81c781c71b000000000000000000000000000000000085560000000000000085558555158400000000000000000000008400"
      "84000000000000000084000000000000000000000000000000000000000000000000000000000000000000001b8f1c000000"
      "0000003900000000000000000039000000000000003939098f7c000000000000008084251e0080863b2d59594a683b809459"
      "80943b4a4a80d07780a380df810b80fc81276880c180df592d80df80860f2d590f0f3b2d8c7faa01d2d90100053e6700a97d"
      "0a0030c7530087d096009b101e0053810700912a06004c16090038e68b005ada4806e76c220091a37b0343902f39fd10b930"
      "1b31b22ef5e9480061863800f675dd17f86a0900666bbf0064740900f81f01004a9a0c00dc5c8f00ff2e1401ce7b1800b571"
      "b4001cf7b504f3333e965c9c74a60fbe03ed98febc5f8fa684c1740f33141844f08938cff09dd8cf4b3fbcf8a7b501de8a95"
      "8b47c8103fe040c7a136b410e8661dab04652fd0e336e904453340b4dacba8aa3f5d8012cb67ecdcdd288a7c5afb7ceb88d7"
      "a48f0b68bd2d59f7f39f3c7feabe61ce3f5dde82190453cdf29c711dea72112dc3acff5d2b5fe13a27b5f95731593efd00ac"
      "1867e0a5b24dce170315efe98fa949721496c82607578a0abf708309ab48e0b504fac11a097871dc83bf99c92defef5aa55d"
      "4bb934b34abbfaa1876957fb49923630fe5004a365d0bcb0e37e20061f88ab5ce8f28fa71dcc4496adba6fccd586bb3ee71a"
      "9486852afd8046e816c855b8bcab2f8394eceba25e0cc480b2c7526ac6f411576fba5d711be89d9ef232e0762de3c2053ec1"
      "064dae0a99e13fac523fd3190700a074694b5562b2f6f45941e516879c19ac64bfefd0e023a86aca4bc33b9014a8b5c4df95"
      "a536811a12828c1e991bdd9436144f58a2678d14634e469664247bec09a01ab3d79a3022b80437986a884b5d7e3359dd84f2"
      "c465637167d0a86457339c708fdc6ea4480056206c6290c633064957a98873138068146725e838bbfd65d0b705c58c35c9eb"
      "3d6fcc6b9eabf441d89c56ce68509982983b1a0f0cb67ab78c7960c65fc0025003b5623741173b2fe20b44a8964846a81667"
      "c4d893b4ebca4cc2a1e1d4cf85f842c6d0cf5e294eac7c54be8353c78d4a38a8a3da041a6f25cd72d3655b285e8488744e47"
      "f81cfe24d83666e05d01846306d78b8ff3f1324ac35051c6ea0f2cd6cd8c750722914286e923e6a3198a044fd505150354ee"
      "b85db8ab1e9e54b69a1fb8cd827b23a2ed5dc88b72bd983980c6f131d66d2881e65c94763575471c25688aa0b362c39eca06");
  return coded;
}

std::string refusal(const Coded& coded) {
  return test::message_of<InputError>([&] { decode(coded); });
}

using Values = std::vector<std::pair<int, uint32_t>>;

void append_group(Data& stream, int contexts, int frames, const Values& values) {
  ValueWriter writer(contexts, [&](std::span<const std::byte> bytes) {
    stream.insert(stream.end(), bytes.begin(), bytes.end());
  });
  for (const auto& [context, value] : values) writer.put(context, value);
  writer.end_group(frames);
}

// A base of one macroblock.
Coded base_of(int frames, const Values& values, int quantiser = 20) {
  Coded coded;
  coded.piece = {{16, 16}, frames};
  coded.base = start_header(kBaseMagic, coded.piece.proxy);
  append(coded.base, quantiser, 1);
  append_group(coded.base, kBaseContexts, frames, values);
  return coded;
}

Values after_grey_frame(const Values& more) {
  Values values = {{3, 0}, {3, 0}, {3, 0}, {3, 0}, {8, 0}, {8, 0}};
  values.insert(values.end(), more.begin(), more.end());
  return values;
}

TEST(Stream, DecodesThePinnedPiece) {
  const Decoded decoded = decode(pinned());
  EXPECT_EQ(sha256(decoded.base), "ea399edab80a0b4c45a669cf84fd2dca7252612ac93b101c8ae8ed3be538a65e");
  EXPECT_EQ(sha256(decoded.refined), "01cc79ccdd6225ec6ac096252e3a0bb37361921a3fa30c3bc993987df3494c93");
}

TEST(Stream, CarriesEveryValue) {
  Values values(20000, {0, 0});
  for (uint32_t value = 0; value <= kMaxValue; ++value) values.emplace_back(value % 2, value);
  values.emplace_back(3, 9);
  Data stream;
  append_group(stream, 4, 1, values);
  ValueReader reader({"values", read_from(stream)}, 4, {{256, 256}, 1});
  reader.begin_frame();
  for (const auto& [context, value] : values) ASSERT_EQ(reader.get(context), value);
  reader.end_frame();
  reader.input().expect_end();
}

TEST(Stream, RefusesWhatTheCallerDoesNotExpect) {
  const auto expecting = [](const Piece& piece) {
    Coded coded = pinned();
    coded.piece = piece;
    return refusal(coded);
  };
  EXPECT_EQ(expecting({{18, 10, Chroma::k420, 10}, 4}), "base: is 18x9, not 18x10");
  EXPECT_EQ(expecting({{18, 9, Chroma::k420, 8}, 4}), "refinement: is not yuv420p");
  EXPECT_EQ(expecting({{18, 9, Chroma::k444, 10}, 4}), "refinement: is not yuv444p10le");
  EXPECT_EQ(expecting({{18, 9, Chroma::k420, 10}, 3}), "base: has more frames than expected");
  EXPECT_EQ(expecting({{18, 9, Chroma::k420, 10}, INT64_MAX}), "base: is cut short");
  EXPECT_THAT(expecting({{18, 9, Chroma::k420, 10}, 0}), HasSubstr("cannot be 0 frames"));
  EXPECT_THAT(expecting({{kMaxDimension + 1, 9}, 4}), HasSubstr("of 16385x9"));
}

TEST(Stream, RefusesEveryOtherLength) {
  const Coded good = pinned();
  for (const auto& [name, stream] : {std::pair("base", &Coded::base), {"refinement", &Coded::refinement}}) {
    Coded coded = good;
    (coded.*stream).push_back({});
    EXPECT_EQ(refusal(coded), fmt::format("{}: has bytes after its last frame", name));
    for (size_t size = (good.*stream).size() - 1; size > 0; --size) {
      (coded.*stream).resize(size);
      ASSERT_EQ(refusal(coded), fmt::format("{}: is cut short", name));
    }
  }
}

TEST(Stream, RefusesDamagedFields) {
  const Coded good = base_of(1, after_grey_frame({}));
  const size_t last_state = good.base.size() - 4;
  const std::vector<std::tuple<size_t, int, std::string>> cases = {
      {3, 'R', "does not begin with ISBB"},
      {4, 2, "codec version 2"},
      {9, 0, "quantiser of 0"},
      {10, 0, "group of 0 frames"},
      {10, 65, "group of 65 frames"},
      {16, 255, "too large"},
      {20, 255, "too large"},
      {21, 65, "damaged table"},
      {25, 0x8f, "damaged table"},
      {25, 0x91, "damaged table"},
      {last_state + 2, 0, "wrong first rANS state"},
      {last_state, 1, "wrong final rANS state"}};
  for (const auto& [offset, value, cause] : cases) {
    Coded coded = good;
    coded.base[offset] = static_cast<std::byte>(value);
    EXPECT_THAT(refusal(coded), HasSubstr(cause));
  }
  Coded padded = good;
  padded.base[17] = std::byte{1};
  padded.base.push_back({});
  EXPECT_THAT(refusal(padded), HasSubstr("unused data"));
}

TEST(Stream, RefusesValuesOutOfRange) {
  EXPECT_THAT(refusal(base_of(1, {{3, 65}})), HasSubstr("more than 64"));
  EXPECT_THAT(refusal(base_of(1, {{3, 0}})), HasSubstr("empty table"));
  EXPECT_THAT(refusal(base_of(2, after_grey_frame({{0, 2}}))), HasSubstr("mode"));
  EXPECT_THAT(refusal(base_of(2, after_grey_frame({{0, 0}, {1, 0}, {2, fold(-1025)}}))), HasSubstr("vector"));

  Coded coded = base_of(1, after_grey_frame({}));
  coded.refinement = start_header(kRefinementMagic, coded.piece.proxy);
  append(coded.refinement, 1, 1);
  append(coded.refinement, 8, 1);
  append_group(coded.refinement, kRefinementContexts, 1, {{132, fold(1024)}});
  EXPECT_THAT(refusal(coded), HasSubstr("weight"));
}

TEST(Stream, TakesTheLargestLevelsAndVectors) {
  // A white and a black block, and then a vector that reaches only the top right corner.
  const Values values = {{3, 1},
                         {3, 1},
                         {3, 0},
                         {3, 0},
                         {8, 0},
                         {8, 0},
                         {13, fold(32767)},
                         {13, fold(-32768)},
                         {0, 0},
                         {1, fold(1024)},
                         {2, fold(-1024)},
                         {5, 0},
                         {5, 0},
                         {4, 0},
                         {4, 0},
                         {9, 0},
                         {9, 0}};
  const std::string samples = decode(base_of(2, values, kMaxQuantiser)).base;
  EXPECT_EQ(samples.substr(0, 16), std::string(8, '\xff') + std::string(8, '\0'));
  EXPECT_EQ(samples.substr(384), std::string(256, '\0') + std::string(128, '\x80'));
}

}  // namespace
}  // namespace isobit::codec
