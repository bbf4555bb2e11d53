#pragma once

#include "util/text.hpp"

namespace cudamedic::formats {

struct UnitSetting {
  std::string name, value;
  int line = 0;
};

// The settings of one section of a systemd file, such as [Service], in order.
std::vector<UnitSetting> read_unit_section(std::string_view text, std::string_view heading);
// The assignments of an EnvironmentFile, without their quotes.
std::vector<UnitSetting> read_environment_file(std::string_view text);

// A setting's words, without their quotes and backslashes.
Strings unit_words(std::string_view value);
// `text` as one such word.
std::string unit_word(std::string_view text);

}  // namespace cudamedic::formats
