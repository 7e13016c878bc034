// The one use of the network, for `isobit models fetch`.
#pragma once

#include <cstddef>
#include <string>

namespace isobit {

// By HTTP or HTTPS, with the system's libcurl, which knows its certificates and proxies. Throws InputError.
std::string download(const std::string& url, size_t most_bytes);

}  // namespace isobit
