#include "base/download.h"

#include <array>
#include <memory>

#include <curl/curl.h>

#include "base/error.h"
#include "base/library.h"

namespace isobit {
namespace {

struct Curl {
  Library library{"libcurl.so.4"};
  ISOBIT_LOADED(curl_easy_cleanup);
  ISOBIT_LOADED(curl_easy_init);
  ISOBIT_LOADED(curl_easy_perform);
  ISOBIT_LOADED(curl_easy_setopt);
  ISOBIT_LOADED(curl_easy_strerror);
};

const Curl& load_curl() try {
  static const Curl curl;
  return curl;
} catch (const Error& error) {
  throw InputError("downloading needs libcurl, which comes with the program curl ({})", error.what());
}

struct Body {
  static size_t take(char* data, size_t /*size*/, size_t count, Body* body) {
    body->bytes.append(data, count);
    return body->bytes.size() <= body->most ? count : 0;
  }

  size_t most;
  std::string bytes{};
};

}  // namespace

std::string download(const std::string& url, size_t most_bytes) {
  if (!url.starts_with("https://") && !url.starts_with("http://"))
    throw InputError("{}: expected a URL that starts with https:// or http://", url);
  const Curl& curl = load_curl();
  const std::unique_ptr<CURL, decltype(curl.curl_easy_cleanup)> easy(curl.curl_easy_init(),
                                                                     curl.curl_easy_cleanup);
  if (!easy) throw std::bad_alloc();
  const auto set = [&](CURLoption option, auto value) { (curl.curl_easy_setopt)(easy.get(), option, value); };
  constexpr long kPatienceSeconds = 15;
  std::array<char, CURL_ERROR_SIZE> cause{};
  Body body{most_bytes};
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_ERRORBUFFER, cause.data());
  set(CURLOPT_WRITEFUNCTION, Body::take);
  set(CURLOPT_WRITEDATA, &body);
  for (const CURLoption on : {CURLOPT_FAILONERROR, CURLOPT_FOLLOWLOCATION, CURLOPT_LOW_SPEED_LIMIT})
    set(on, 1L);
  set(CURLOPT_MAXREDIRS, 10L);
  set(CURLOPT_CONNECTTIMEOUT, kPatienceSeconds);
  set(CURLOPT_LOW_SPEED_TIME, kPatienceSeconds);
  const CURLcode code = curl.curl_easy_perform(easy.get());
  if (body.bytes.size() > most_bytes)
    throw InputError("{}: larger than the limit of {} bytes", url, most_bytes);
  if (code != CURLE_OK)
    throw InputError("{}: cannot download: {}", url,
                     cause.front() != 0 ? cause.data() : curl.curl_easy_strerror(code));
  return std::move(body.bytes);
}

}  // namespace isobit
