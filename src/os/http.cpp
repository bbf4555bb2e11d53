// The host's libcurl is loaded when first needed: linking its thirty libraries would cost more than
// a survey, and it knows the site's certificates.

#include "os/http.hpp"

#include <curl/curl.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <chrono>
#include <csignal>
#include <fstream>
#include <memory>

#include "os/command.hpp"
#include "os/files.hpp"
#include "util/path.hpp"
#include "version/version.hpp"

namespace cudamedic {
namespace {

struct Libcurl {
  decltype(&curl_easy_init) init = nullptr;
  decltype(&curl_easy_setopt) set = nullptr;
  decltype(&curl_easy_perform) perform = nullptr;
  decltype(&curl_easy_getinfo) get = nullptr;
  decltype(&curl_easy_cleanup) cleanup = nullptr;
};

Libcurl load_libcurl() {
  Libcurl curl;
  for (const auto* name : {"libcurl.so.4", "libcurl-gnutls.so.4"}) {
    void* library = dlopen(name, RTLD_NOW);
    if (library == nullptr) continue;
    const auto find = [&]<typename Function>(Function*& function, const char* symbol) {
      function = reinterpret_cast<Function*>(dlsym(library, symbol));
      return function != nullptr;
    };
    decltype(&curl_global_init) start = nullptr;
    if (find(start, "curl_global_init") && find(curl.set, "curl_easy_setopt") &&
        find(curl.perform, "curl_easy_perform") && find(curl.get, "curl_easy_getinfo") &&
        find(curl.cleanup, "curl_easy_cleanup") && start(CURL_GLOBAL_DEFAULT) == CURLE_OK &&
        find(curl.init, "curl_easy_init"))
      break;
  }
  return curl;
}

long stall_seconds(const Environment& environment) {
  return std::max<long>(to_integer(environment.get("CUDAMEDIC_STALL_SECONDS")).value_or(20), 1);
}

tl::unexpected<Error> status_error(long status) {
  auto kind = Error::Kind::refused;
  if (status == 404 || status == 410) kind = Error::Kind::absent;
  if (status == 401 || status == 403 || status == 407) kind = Error::Kind::denied;
  if (status >= 500 || status == 408 || status == 416 || status == 429)
    kind = Error::Kind::unavailable;
  return fail(kind, fmt::format("the server answered {}", status));
}

struct Reception {
  const Libcurl* curl;
  CURL* handle;
  const BodySink* sink;
  std::int64_t position;
  bool has_begun = false;
  Result<void> result;
  std::chrono::seconds patience{};
  std::chrono::steady_clock::time_point heard = std::chrono::steady_clock::now();

  [[nodiscard]] long status() const {
    long code = 0;
    curl->get(handle, CURLINFO_RESPONSE_CODE, &code);
    return code;
  }
};

std::size_t receive(char* bytes, std::size_t size, std::size_t count, void* data) {
  auto& reception = *static_cast<Reception*>(data);
  if (!std::exchange(reception.has_begun, true) && reception.status() == 200)
    reception.position = 0;
  reception.result = (*reception.sink)(reception.position, {bytes, size * count});
  reception.position += static_cast<std::int64_t>(size * count);
  reception.heard = std::chrono::steady_clock::now();
  return reception.result ? size * count : 0;
}

// libcurl's own limit averages over many seconds, so it is left to catch only a trickle.
int has_stalled(void* data, curl_off_t /*total*/, curl_off_t /*now*/, curl_off_t /*up_total*/,
                curl_off_t /*up_now*/) {
  const auto& reception = *static_cast<Reception*>(data);
  return std::chrono::steady_clock::now() - reception.heard > reception.patience ? 1 : 0;
}

// Ubuntu 22.04's libcurl, and older ones, let OpenSSL write to a connection that was reset.
CURLcode perform_without_sigpipe(const Libcurl& curl, CURL* handle) {
  sigset_t broken_pipe{};
  sigset_t usual{};
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &usual);
  const auto code = curl.perform(handle);
  const timespec at_once{};
  sigtimedwait(&broken_pipe, nullptr, &at_once);
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  return code;
}

Result<void> get_with_libcurl(const Libcurl& curl, const std::string& url, std::int64_t offset,
                              const Environment& environment, const BodySink& sink) {
  const std::unique_ptr<CURL, decltype(curl.cleanup)> owner(curl.init(), curl.cleanup);
  Reception reception{&curl, owner.get(), &sink, offset};
  reception.patience = std::chrono::seconds(stall_seconds(environment));
  std::array<char, CURL_ERROR_SIZE> complaint{};
  const auto set = [&](CURLoption option, auto value) {
    return curl.set(owner.get(), option, value);
  };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_USERAGENT, "cudamedic");
  set(CURLOPT_WRITEFUNCTION, receive);
  set(CURLOPT_WRITEDATA, &reception);
  set(CURLOPT_ERRORBUFFER, complaint.data());
  set(CURLOPT_BUFFERSIZE, 1L << 18U);
  set(CURLOPT_XFERINFODATA, &reception);
  // Before 7.32 libcurl lacks this option, and would draw a meter of its own.
  if (set(CURLOPT_XFERINFOFUNCTION, has_stalled) == CURLE_OK) set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, 10L);
  set(CURLOPT_NETRC, long{CURL_NETRC_OPTIONAL});
  set(CURLOPT_CONNECTTIMEOUT, stall_seconds(environment));
  set(CURLOPT_LOW_SPEED_TIME, stall_seconds(environment));
  set(CURLOPT_LOW_SPEED_LIMIT, 100L);
  if (offset > 0) set(CURLOPT_RANGE, fmt::format("{}-", offset).c_str());
  // The library reads the other proxy variables itself, and leaves these to its callers.
  for (const auto* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    if (!environment.get(name).empty()) set(CURLOPT_CAINFO, environment.get(name).c_str());
  }
  if (!environment.get("SSL_CERT_DIR").empty())
    set(CURLOPT_CAPATH, environment.get("SSL_CERT_DIR").c_str());
  if (url.starts_with("http:") && !environment.has("http_proxy") && environment.has("HTTP_PROXY"))
    set(CURLOPT_PROXY, environment.get("HTTP_PROXY").c_str());

  const auto code = perform_without_sigpipe(curl, owner.get());
  if (!reception.result || code == CURLE_OK) return reception.result;
  long tunnel = 0;
  curl.get(owner.get(), CURLINFO_HTTP_CONNECTCODE, &tunnel);
  if (tunnel >= 400)
    return fail(tunnel >= 500 ? Error::Kind::unavailable : Error::Kind::denied,
                fmt::format("the proxy answered {}", tunnel));
  if (code == CURLE_HTTP_RETURNED_ERROR) return status_error(reception.status());
  if (code == CURLE_FILE_COULDNT_READ_FILE) return fail(Error::Kind::absent, "no such file");
  if (code == CURLE_PARTIAL_FILE)
    return fail(Error::Kind::unavailable, "the download was cut short");
  if (code == CURLE_OPERATION_TIMEDOUT || code == CURLE_ABORTED_BY_CALLBACK)
    return fail(Error::Kind::unavailable,
                fmt::format("it stalled for {} s", stall_seconds(environment)));
  return fail(Error::Kind::unavailable,
              complaint[0] != 0 ? complaint.data()
                                : fmt::format("libcurl's error {}", static_cast<int>(code)));
}

// A mirror in a folder must work on a machine that has no tool to download with.
Result<void> get_from_folder(const std::string& url, const BodySink& sink) {
  const auto path = percent_decoded("/" + std::string(after(after(url, "://"), "/")));
  // As with libcurl, a folder lists nothing.
  if (folder_exists(path)) return {};
  std::ifstream file(path, std::ios::binary);
  if (!file) return fail(Error::Kind::absent, "no such file");
  std::string piece(1U << 18U, '\0');
  std::int64_t position = 0;
  Result<void> result;
  while (result && file.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    result = sink(position, {piece.data(), static_cast<std::size_t>(file.gcount())});
    position += file.gcount();
  }
  return file.bad() ? fail(Error::Kind::unavailable, "it could not be read") : result;
}

// wget reads only the lower-case variables, and curl passes over HTTP_PROXY.
Environment with_plain_proxies(Environment environment) {
  for (const auto& [plain, others] : {std::pair{"http_proxy", "HTTP_PROXY all_proxy ALL_PROXY"},
                                      {"https_proxy", "HTTPS_PROXY all_proxy ALL_PROXY"},
                                      {"no_proxy", "NO_PROXY"}}) {
    for (const auto& other : to_strings(words(others))) {
      if (!environment.has(plain) && environment.has(other))
        environment.assign(plain, environment.get(other));
    }
  }
  return environment;
}

// These do not tell whether a server kept to a range, so each try starts anew.
Result<void> get_with_program(const std::string& url, const Environment& environment,
                              const BodySink& sink) {
  const auto seconds = std::to_string(stall_seconds(environment));
  Strings command = {"curl",         "-fsSL", "--connect-timeout", seconds,
                     "--speed-time", seconds, "--speed-limit",     "100",
                     "--",           url};
  if (find_program("curl", environment).empty())
    command = {"wget", "-nv", "--tries=1", "--timeout=" + seconds, "-O", "-", "--", url};
  if (find_program(command[0], environment).empty())
    return fail(Error::Kind::denied,
                "downloading needs libcurl, curl or wget; install the package curl");
  Result<void> result;
  std::int64_t position = 0;
  const auto end =
      run_captured(command, with_plain_proxies(environment), {.take = [&](std::string_view bytes) {
                     result = sink(std::exchange(position, position + std::ssize(bytes)), bytes);
                     return result.has_value();
                   }});
  if (!result || !end) return result ? fail(end.error()) : result;
  if (end->status == 0) return {};
  const auto status = Version(after(end->errors, command[0] == "curl" ? "error: " : "ERROR "))[0];
  return status >= 400 ? status_error(status)
                       : fail(Error::Kind::unavailable, std::string(trim(end->errors)));
}

}  // namespace

Result<void> http_get(const std::string& url, std::int64_t offset, const Environment& environment,
                      const BodySink& sink) {
  static const auto curl = load_libcurl();
  if (curl.init != nullptr) return get_with_libcurl(curl, url, offset, environment, sink);
  return url.starts_with("file://") ? get_from_folder(url, sink)
                                    : get_with_program(url, environment, sink);
}

}  // namespace cudamedic
