// Text for a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace isobit::report {

using Row = std::vector<std::string>;

// Columns two spaces apart. `alignment` has a '<' or '>' for each.
std::string format_table(const std::vector<Row>& rows, std::string_view alignment);

}  // namespace isobit::report
