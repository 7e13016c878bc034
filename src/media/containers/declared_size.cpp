#include "media/containers/declared_size.h"

#include "cmaf/boxes.h"

namespace isobit::media {

DeclaredSize::DeclaredSize(Input& input) {
  const std::string head(input.peek(12));
  if (head.size() < 12) return;
  if (head.starts_with(kEbmlMagic)) {
    const int64_t end = Tree(input, parse_element).child(kWholeInput, kEbmlSegment).end;
    if (end != Part::kEndless) bytes_ = end;
  } else if (head.starts_with("RIFF") && head.ends_with("AVI ")) {
    const uint64_t size = cmaf::big_endian(std::string{head[7], head[6], head[5], head[4]});
    if (size != UINT32_MAX) bytes_ = static_cast<int64_t>(8 + size);
  } else if (head.substr(4, 4) == "ftyp") {
    box_ = 0;
    for (const Tree tree(input, parse_box); box_ && input.seekable();) pass(tree.part_at(*box_));
  }
}

void DeclaredSize::observe(int64_t position, std::string_view bytes) {
  while (box_) {
    const int64_t at = *box_ + std::ssize(box_header_) - position;
    if (at >= std::ssize(bytes)) return;
    box_header_ += bytes[at];
    const std::optional<Part> box = parse_box(box_header_, *box_);
    if (box || box_header_.size() == Part::kMostHeadBytes) pass(box);
  }
}

void DeclaredSize::pass(const std::optional<Part>& box) {
  box_header_.clear();
  if (!box || box->end == Part::kEndless) return box_.reset();
  box_ = box->end;
  // Only boxes that hold or index samples count, since some cameras append data that is no box at all.
  if (box->id == cmaf::big_endian("mdat") || box->id == cmaf::big_endian("moov")) bytes_ = box->end;
  if (box->id == cmaf::big_endian("moof")) bytes_ = box->end + 8;  // An mdat must follow.
}

}  // namespace isobit::media
