#include "fuzz/mutate.h"

#include <array>
#include <cctype>
#include <utility>

namespace isobit::fuzz {
namespace {

// clang-format off
constexpr std::array kExtremes = {
    "0", "1", "2", "-1", "0.5", "-0", "17", "255", "256", "4096", "16384", "16385", "65536", "4194304", "2147483647",
    "2147483648", "-2147483648", "4294967295", "4294967296", "1099511627776", "9223372036854775807",
    "18446744073709551615", "1e9", "1e12", "1e29", "-1e29", "1e-30", "1e308", "-1e308", "5e-324", "1e999", "nan", "inf",
    "null", "true", "false", "[]", "{}", "[0]", "\"\"", ""};
// clang-format on

bool is_in_token(unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_'; }

// The start and length of the first token from a random place on. Half of the time it is a number.
std::pair<size_t, size_t> pick_token(const std::string& text, std::minstd_rand& random) {
  const bool number = random() % 2 == 0;
  size_t start = random() % text.size();
  const auto fits = [&](unsigned char c) { return number ? std::isdigit(c) != 0 : is_in_token(c); };
  while (start < text.size() && !fits(text[start])) ++start;
  size_t end = start;
  while (end < text.size() && is_in_token(text[end])) ++end;
  const auto goes_on = [&](unsigned char c) { return number ? fits(c) || c == '.' : is_in_token(c); };
  while (start > 0 && goes_on(text[start - 1])) --start;
  return {start, end - start};
}

}  // namespace

void mutate_bytes(std::string& input, std::minstd_rand& random) {
  if (input.empty()) return;
  const size_t at = random() % input.size();
  const size_t other = random() % input.size();
  const size_t length = 1 + random() % 16;
  switch (random() % 8) {
    case 0:
      input.erase(at, length);
      break;
    case 1:
      input.insert(at, input.substr(other, length));
      break;
    case 2:
      input.resize(at);
      break;
    case 3:
      input[at] = input[other];
      break;
    case 4:
    case 5:
      input[at] = static_cast<char>(random());
      break;
    default:
      input[at] = static_cast<char>(input[at] ^ 1 << length % 8);
  }
}

void mutate_token(std::string& input, std::minstd_rand& random) {
  if (input.empty()) return;
  const auto [start, length] = pick_token(input, random);
  const auto [other, other_length] = pick_token(input, random);
  const size_t extreme = random() % kExtremes.size();
  input.replace(start, length, random() % 4 == 0 ? input.substr(other, other_length) : kExtremes[extreme]);
}

}  // namespace isobit::fuzz
