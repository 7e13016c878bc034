// A table that a stage looks up for each pixel.
#pragma once

#include <array>
#include <span>
#include <utility>
#include <vector>

namespace isobit::kernels {

// One access gives four floats, such as the coefficients of a cubic. A table of 32 records is the fastest,
// since the widest vectors hold it in registers.
class Table {
 public:
  using Record = std::array<float, 4>;

  explicit Table(std::vector<Record> records) : records_(std::move(records)) {
    for (size_t i = 0; i < 4; ++i) {
      for (const Record& record : records_) columns_.push_back(record[i]);
    }
  }

  std::span<const Record> records() const { return records_; }
  // Every record's first float, then every record's second, and so on.
  const float* columns() const { return columns_.data(); }

 private:
  std::vector<Record> records_;
  std::vector<float> columns_;
};

}  // namespace isobit::kernels
