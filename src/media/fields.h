// Makes progressive frames of interlaced and telecined ones. docs/internals/fields.md gives the rules.
#pragma once

#include <memory>
#include <string>

#include "kernels/fields/fields.h"
#include "media/source.h"

namespace isobit::media {

// The squared distance between one field of two pictures of one layout.
uint64_t field_distance(const Picture& a, const Picture& b, int field);

// A frame and its neighbours, in host memory.
class Neighbourhood {
 public:
  // A neighbour that is null or has another layout is replaced by the other, or else by the frame itself.
  Neighbourhood(const Frame* past, const Frame& present, const Frame* coming);

  const Frame& present() const { return present_; }
  // Of the luma, or of green. A field is 0 for the top one, and 1 for the bottom one.
  kernels::Combing combing(int kept) const;
  // Whether so much combing is more than the picture's own detail can explain.
  bool is_combed(uint64_t combing) const;
  // Whether one field is nearly that of the frame before while the other has changed, as after pulldown.
  bool repeats_field() const;
  // So much combing is noise.
  uint64_t noise() const;

  // These fill the first `planes` planes of a pooled frame.
  void deinterlace(int kept, bool kept_is_first, int planes, const Frame& target) const;
  // Joins the kept field to the one that it combs least with, and deinterlaces a field that has no partner.
  void match(int kept, int planes, const Frame& target) const;

 private:
  kernels::FieldPlanes planes_at(int plane, int kept) const;

  Frame past_;
  Frame present_;
  Frame coming_;
};

// Such as "deinterlaced, one frame for each field".
std::string describe(const FieldFilter& filter);

// The frames of `source`, which is unread, after OpenOptions::fields. They are in host memory, and count no
// bytes.
std::unique_ptr<Source> filter_fields(std::unique_ptr<Source> source, const OpenOptions& options);

}  // namespace isobit::media
