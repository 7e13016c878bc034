#include "media/containers/plain_index.h"

#include "cmaf/boxes.h"
#include "media/containers/parts.h"

namespace isobit::media {

bool has_plain_index(Input& input) {
  if (!input.seekable()) return false;
  const Tree tree(input, parse_box);
  const auto box = [&](const Part& parent, const char* type) {
    return tree.child(parent, cmaf::big_endian(type));
  };
  const Part movie = box(kWholeInput, "moov");
  if (box(movie, "mvex").id != 0) return false;
  bool has_video = false;
  for (const Part& track : tree.children(movie)) {
    const Part media = box(track, "mdia");
    if (track.id != cmaf::big_endian("trak") ||
        tree.field(box(media, "hdlr"), 8, 4) != cmaf::big_endian("vide"))
      continue;
    const Part tables = box(box(media, "minf"), "stbl");
    if (box(tables, "ctts").id != 0 || tree.field(box(tables, "stsd"), 4, 4) != 1) return false;
    has_video = true;
  }
  return has_video;
}

}  // namespace isobit::media
