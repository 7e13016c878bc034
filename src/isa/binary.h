// The .wbin container. Version 1 is upstream WAVE's; version 2 adds argument lists and the extensions.
#pragma once

#include <string>
#include <string_view>

#include "isa/module.h"

namespace isobit::wave::isa {

inline constexpr std::string_view kMagic = "WAVE";

// Writes the lowest version of the format that holds the module.
std::string write_binary(const Module& module);

// Throws InputError with the file and the cause.
Module read_binary(std::string_view bytes, const std::string& file);

}  // namespace isobit::wave::isa
