// Downloads go through libcurl. The release binary contains it. A build from source loads the
// machine's at the first download, because loading its thirty libraries takes longer than a survey.

#include "os/http.hpp"

#include <curl/curl.h>
#include <dlfcn.h>

#include "os/files.hpp"
#include "os/process.hpp"

#ifdef CUDAMEDIC_STATIC_CURL
constexpr bool kIsBuiltIn = true;
#define CURL_FUNCTION(name) (&(name))
#else
constexpr bool kIsBuiltIn = false;
#define CURL_FUNCTION(name) reinterpret_cast<decltype(&(name))>(shared_libcurl_symbol(#name))
#endif

namespace cudamedic::os {
namespace {

[[maybe_unused]] void* shared_libcurl_symbol(const char* name) {
  for (const auto* file : {"libcurl.so.4", "libcurl-gnutls.so.4"}) {
    if (void* library = dlopen(file, RTLD_NOW)) return dlsym(library, name);
  }
  return nullptr;
}

struct Libcurl {
  decltype(&curl_global_init) start = CURL_FUNCTION(curl_global_init);
  decltype(&curl_easy_init) init = CURL_FUNCTION(curl_easy_init);
  decltype(&curl_easy_setopt) set = CURL_FUNCTION(curl_easy_setopt);
  decltype(&curl_easy_perform) perform = CURL_FUNCTION(curl_easy_perform);
  decltype(&curl_easy_getinfo) get = CURL_FUNCTION(curl_easy_getinfo);
  decltype(&curl_easy_cleanup) cleanup = CURL_FUNCTION(curl_easy_cleanup);
  bool is_ready = start != nullptr && start(CURL_GLOBAL_DEFAULT) == CURLE_OK;
};

long stall_seconds(const Environment& environment) {
  return std::max<long>(to_integer(environment.get("CUDAMEDIC_STALL_SECONDS")).value_or(20), 1);
}

tl::unexpected<Error> status_error(long status) {
  auto kind = Error::Kind::refused;
  if (status == 404 || status == 410) kind = Error::Kind::absent;
  if (status == 401 || status == 403 || status == 407) kind = Error::Kind::denied;
  if (status >= 500 || status == 408 || status == 416 || status == 429)
    kind = Error::Kind::unavailable;
  return fail(kind, status == 416 ? Error::Code::bad_range : Error::Code::other,
              fmt::format("the server answered {}", status));
}

struct Reception {
  const Libcurl& curl;
  CURL* handle;
  const BodySink& sink;
  std::int64_t position;
  std::chrono::seconds stall_limit;
  bool has_begun = false;
  Result<void> result;
  std::chrono::steady_clock::time_point last_received = std::chrono::steady_clock::now();

  [[nodiscard]] long status(CURLINFO which = CURLINFO_RESPONSE_CODE) const {
    long code = 0;
    curl.get(handle, which, &code);
    return code;
  }
};

std::size_t receive(char* bytes, std::size_t size, std::size_t count, void* data) {
  auto& reception = *static_cast<Reception*>(data);
  // A server that ignores the range sends the whole file.
  if (!std::exchange(reception.has_begun, true) && reception.status() == 200)
    reception.position = 0;
  reception.result = reception.sink(reception.position, {bytes, size * count});
  reception.position += static_cast<std::int64_t>(size * count);
  reception.last_received = std::chrono::steady_clock::now();
  return reception.result ? size * count : 0;
}

// libcurl's own speed limit averages over many seconds, so it notices silence too late.
int has_stalled(void* data, curl_off_t /*total*/, curl_off_t /*now*/, curl_off_t /*up_total*/,
                curl_off_t /*up_now*/) {
  const auto& reception = *static_cast<Reception*>(data);
  return std::chrono::steady_clock::now() - reception.last_received > reception.stall_limit ? 1 : 0;
}

// Ubuntu 22.04's libcurl lets OpenSSL write to a connection that was reset.
CURLcode perform_without_sigpipe(const Libcurl& curl, CURL* handle) {
  const auto broken_pipe = signal_set({SIGPIPE});
  sigset_t usual{};
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &usual);
  const auto code = curl.perform(handle);
  const timespec at_once{};
  sigtimedwait(&broken_pipe, nullptr, &at_once);
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  return code;
}

tl::unexpected<Error> transfer_error(CURLcode code, const Reception& reception,
                                     const char* libcurl_message) {
  constexpr auto kRetryable = Error::Kind::unavailable;
  if (const auto tunnel = reception.status(CURLINFO_HTTP_CONNECTCODE); tunnel >= 400)
    return fail(tunnel >= 500 ? kRetryable : Error::Kind::denied,
                fmt::format("the proxy answered {}", tunnel));
  switch (code) {
    case CURLE_HTTP_RETURNED_ERROR:
      return status_error(reception.status());
    case CURLE_FILE_COULDNT_READ_FILE:
      return fail(Error::Kind::absent, "no such file");
    case CURLE_PARTIAL_FILE:
      return fail(kRetryable, "the download was cut short");
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_ABORTED_BY_CALLBACK:
      return fail(kRetryable,
                  fmt::format("the download stalled for {} s", reception.stall_limit.count()));
    default:
      return fail(kRetryable, *libcurl_message != 0
                                  ? libcurl_message
                                  : fmt::format("libcurl error {}", static_cast<int>(code)));
  }
}

}  // namespace

std::string certificate_bundle(const Environment& environment) {
  for (const auto* name : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (auto path = environment.get(name); !path.empty()) return path;
  }
  for (const auto* path : {"/etc/ssl/certs/ca-certificates.crt",  // Debian, Ubuntu, Arch
                           "/etc/pki/tls/certs/ca-bundle.crt",    // RHEL up to 9
                           "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // RHEL, Fedora
                           "/etc/ssl/ca-bundle.pem",                             // SUSE
                           "/etc/ssl/cert.pem"}) {
    if (file_size(path) > 0) return path;
  }
  return "";
}

Result<void> http_get(const std::string& url, std::int64_t offset, const Environment& environment,
                      const BodySink& sink, const std::string& accepted_types) {
  static const Libcurl curl;
  if (!curl.is_ready)
    return fail(Error::Kind::denied,
                "this build of cudamedic downloads with libcurl.so.4, which cannot be loaded; "
                "install libcurl, or use the release binary, which contains it");
  std::array<char, CURL_ERROR_SIZE> message{};
  const std::unique_ptr<CURL, decltype(curl.cleanup)> handle(curl.init(), curl.cleanup);
  const long stall = stall_seconds(environment);
  Reception reception{curl, handle.get(), sink, offset, std::chrono::seconds(stall)};
  const auto set = [&](CURLoption option, auto value) { curl.set(handle.get(), option, value); };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_USERAGENT, "cudamedic");
  set(CURLOPT_WRITEFUNCTION, receive);
  set(CURLOPT_WRITEDATA, &reception);
  set(CURLOPT_ERRORBUFFER, message.data());
  set(CURLOPT_BUFFERSIZE, 1L << 18U);
  set(CURLOPT_XFERINFOFUNCTION, has_stalled);
  set(CURLOPT_XFERINFODATA, &reception);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, 10L);
  set(CURLOPT_NETRC, long{CURL_NETRC_OPTIONAL});
  set(CURLOPT_CONNECTTIMEOUT, stall);
  set(CURLOPT_LOW_SPEED_TIME, stall);
  set(CURLOPT_LOW_SPEED_LIMIT, 100L);
  auto accept = "Accept: " + accepted_types;
  curl_slist headers{accept.data(), nullptr};
  if (!accepted_types.empty()) set(CURLOPT_HTTPHEADER, &headers);
  if (offset > 0) set(CURLOPT_RANGE, fmt::format("{}-", offset).c_str());
  // libcurl reads every other proxy variable itself.
  if (url.starts_with("http:") && !environment.has("http_proxy") && environment.has("HTTP_PROXY"))
    set(CURLOPT_PROXY, environment.get("HTTP_PROXY").c_str());
  const auto bundle = certificate_bundle(environment);
  const auto folder = environment.get("SSL_CERT_DIR");
  // The machine's own libcurl knows its bundle, but the built-in one's default path may not exist.
  for (const auto option : {CURLOPT_CAINFO, CURLOPT_PROXY_CAINFO}) {
    if (!bundle.empty() || kIsBuiltIn) set(option, bundle.empty() ? nullptr : bundle.c_str());
  }
  for (const auto option : {CURLOPT_CAPATH, CURLOPT_PROXY_CAPATH})
    set(option, folder.empty() ? "/etc/ssl/certs" : folder.c_str());

  const auto code = perform_without_sigpipe(curl, handle.get());
  if (!reception.result || code == CURLE_OK) return reception.result;
  if (code == CURLE_PEER_FAILED_VERIFICATION && bundle.empty() && folder.empty())
    return fail(Error::Kind::unavailable,
                "the server cannot be verified, because this machine has no CA certificates; "
                "install the package ca-certificates, or set SSL_CERT_FILE to a file of them");
  return transfer_error(code, reception, message.data());
}

}  // namespace cudamedic::os
