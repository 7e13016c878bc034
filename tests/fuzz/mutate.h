// Small random changes to an input.
#pragma once

#include <random>
#include <string>

namespace isobit::fuzz {

// Changes a byte, or drops, repeats or cuts off a run of them.
void mutate_bytes(std::string& input, std::minstd_rand& random);

// Gives a number or word of a text an extreme value, another type, or the value of another.
void mutate_token(std::string& input, std::minstd_rand& random);

}  // namespace isobit::fuzz
