#include "media/containers/parts.h"

#include <algorithm>
#include <bit>

#include "cmaf/boxes.h"
#include "cmaf/units.h"

namespace isobit::media {
namespace {

// How much of a pipe is held back to see its header.
constexpr int64_t kMaxPeek = 64 << 20;
// No sound header has more parts at one level.
constexpr size_t kMaxParts = 4096;

}  // namespace

std::optional<Part> parse_box(std::string_view head, int64_t at) {
  const uint64_t room = Part::kEndless - at;
  const std::optional<cmaf::BoxHead> box = cmaf::BoxHead::parse(head, room);
  if (!box || box->size > room) return std::nullopt;
  return Part{cmaf::big_endian(box->type), at + static_cast<int64_t>(box->head_bytes),
              at + static_cast<int64_t>(box->size)};
}

std::optional<Part> parse_element(std::string_view head, int64_t at) {
  const auto length_at = [&](size_t index) {
    return std::countl_zero(static_cast<uint8_t>(cmaf::byte_at(head, index))) + 1;
  };
  const int id_length = length_at(0);
  const int length = length_at(id_length);
  if (id_length > 4 || length > 8 || id_length + length > std::ssize(head)) return std::nullopt;
  const uint64_t unknown = (uint64_t{1} << (7 * length)) - 1;
  const uint64_t size = cmaf::big_endian(head.substr(id_length, length)) & unknown;
  const int64_t start = at + id_length + length;
  return Part{cmaf::big_endian(head.substr(0, id_length)), start,
              size == unknown ? Part::kEndless : start + static_cast<int64_t>(size)};
}

std::string Tree::bytes_at(int64_t position, int64_t count) const {
  if (!input_.seekable()) {
    const std::string_view head = position < kMaxPeek ? input_.peek(position + count) : "";
    return std::string(head.substr(std::min<size_t>(position, head.size())));
  }
  std::string bytes(std::clamp<int64_t>(input_.size().value_or(0) - position, 0, count), '\0');
  ReadTarget piece{bytes.data(), bytes.size()};
  return !bytes.empty() && input_.read_at(position, {&piece, 1}) ? bytes : "";
}

std::vector<Part> Tree::children(const Part& parent, std::initializer_list<uint64_t> last) const {
  std::vector<Part> parts;
  for (int64_t at = parent.start; at < parent.end && parts.size() < kMaxParts; at = parts.back().end) {
    const std::optional<Part> part = part_at(at);
    if (!part) break;
    parts.push_back({part->id, part->start, std::min(part->end, parent.end)});
    if (std::ranges::count(last, part->id) != 0) break;
  }
  return parts;
}

Part Tree::child(const Part& parent, uint64_t id, uint64_t stop) const {
  const std::vector<Part> parts = children(parent, {id, stop});
  return !parts.empty() && parts.back().id == id ? parts.back() : Part{};
}

uint64_t Tree::field(const Part& part, int64_t offset, int64_t count) const {
  const bool inside = count >= 0 && count <= 8 && part.start + offset + count <= part.end;
  return inside ? cmaf::big_endian(bytes_at(part.start + offset, count)) : 0;
}

double Tree::real(const Part& part) const {
  return part.end - part.start == 4 ? std::bit_cast<float>(static_cast<uint32_t>(whole(part)))
                                    : std::bit_cast<double>(whole(part));
}

}  // namespace isobit::media
