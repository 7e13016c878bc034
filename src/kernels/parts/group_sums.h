// Sums over a workgroup, added to a kernel's 64-bit sums with one atomic each.
#pragma once

#include "wave/builder.h"

namespace isobit::kernels {

// Every thread must reach each call, and a barrier must come between the constructor or a flush and the
// next add.
class GroupSums {
 public:
  explicit GroupSums(int words);

  // The workgroup's total for a word must fit 32 bits, or 52 for wide values.
  void add(int word, wave::U32 value) const;
  void add(int word, wave::U64 value) const;
  // Adds the totals to consecutive words of `sums`, and starts again from zero. Includes a barrier.
  void flush(const wave::Memory& sums, wave::U32 first_word) const;

 private:
  void add_part(uint32_t offset, wave::U32 value) const;

  uint32_t words_;
  wave::Memory parts_;  // For each word: a low part, and one that counts in units of 2^20.
};

}  // namespace isobit::kernels
