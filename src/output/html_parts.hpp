#pragma once

#include "model/finding.hpp"

namespace cudamedic::output {

// `inside` is HTML already.
std::string html_element(std::string_view tag, std::string_view inside,
                         std::string_view attributes = "");
// `text` is not.
std::string html_text(std::string_view tag, std::string_view text,
                      std::string_view attributes = "");
std::string html_block(std::string_view text);

std::string html_findings(const std::vector<Finding>& findings, const std::string& anchor = "");
// One file, with no script, that fetches nothing.
std::string html_page(std::string_view title, std::string_view body);

}  // namespace cudamedic::output
