#pragma once

#include <fmt/format.h>
#include <tl/expected.hpp>

#include <cstdint>
#include <string>
#include <utility>

namespace cudamedic::inline util {

struct Error {
  // "Absent" is an answer about the machine; the other kinds mean that there is no answer.
  enum class Kind : std::uint8_t { absent, denied, loop, invalid, unavailable, refused };
  // A particular cause that some caller handles. Callers test this, never the message.
  enum class Code : std::uint8_t { other, locked, damaged_archive, bad_range, journaled };

  Kind kind = Kind::invalid;
  std::string message;
  std::string path;              // The file or folder at fault, where there is one.
  std::string output;            // All that a failing tool printed.
  bool is_output_shown = false;  // The user saw it as the tool ran.
  Code code = Code::other;
};

template <typename T>
using Result = tl::expected<T, Error>;

inline tl::unexpected<Error> fail(Error error) { return tl::make_unexpected(std::move(error)); }

inline tl::unexpected<Error> fail(Error::Kind kind, std::string message) {
  return fail(Error{.kind = kind, .message = std::move(message)});
}

inline tl::unexpected<Error> fail(Error::Kind kind, Error::Code code, std::string message) {
  return fail(Error{.kind = kind, .message = std::move(message), .code = code});
}

inline tl::unexpected<Error> fail(std::string message) {
  return fail(Error{.message = std::move(message)});
}

template <typename First, typename... Rest>
tl::unexpected<Error> fail(Error::Kind kind,
                           fmt::format_string<const First&, const Rest&...> format,
                           const First& first, const Rest&... rest) {
  return fail(kind, fmt::format(format, first, rest...));
}

template <typename First, typename... Rest>
tl::unexpected<Error> fail(fmt::format_string<const First&, const Rest&...> format,
                           const First& first, const Rest&... rest) {
  return fail(fmt::format(format, first, rest...));
}

template <typename T>
T value_of(Result<T>&& result) {
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

// The value of a Result. If it holds an error, the enclosing function returns that error:
//
//     const auto text = TRY(reader.whole_text(path));
#define TRY(...)                                       \
  __extension__({                                      \
    auto tried = (__VA_ARGS__);                        \
    if (!tried) return fail(std::move(tried).error()); \
    ::cudamedic::value_of(std::move(tried));           \
  })

bool is_absent(const auto& result) { return !result && result.error().kind == Error::Kind::absent; }

}  // namespace cudamedic::inline util
