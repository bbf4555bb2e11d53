

#include "output/pages.hpp"
#include "redact/redaction.hpp"
#include "util/escape.hpp"

namespace cudamedic::output {
namespace {

std::string testcase_xml(const Check& check) {
  std::string body;
  const auto detail = markup_text(redact::without_credentials(check.detail));
  if (check.has_failed()) {
    std::string causes;
    for (const auto& finding : check.findings)
      causes += fmt::format("{}: {}\nfix: {}\n", finding.id, finding.message.text(),
                            finding.remedy.summary);
    body = fmt::format(R"(<failure message="{}">{}</failure>)", detail,
                       markup_lines(redact::without_credentials(causes + check.output)));
  } else {
    body = check.has_passed() ? "<system-out>" + detail + "</system-out>"
                              : fmt::format(R"(<skipped message="{}"/>)", detail);
  }
  return fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
                     check.suite, check.id(), check.seconds, body);
}

}  // namespace

std::string junit_xml(const Verification& verification, const std::string& hostname) {
  const auto& checks = verification.checks;
  std::string cases;
  double seconds = 0;
  for (const auto& check : checks) {
    cases += testcase_xml(check);
    seconds += check.seconds;
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"cudamedic verify\" hostname=\"{}\" tests=\"{}\" failures=\"{}\" "
      "errors=\"0\" skipped=\"{}\" time=\"{:.3f}\">\n{}  </testsuite>\n</testsuites>\n",
      markup_text(hostname), checks.size(), std::ranges::count_if(checks, &Check::has_failed),
      std::ranges::count(checks, Check::Status::skipped, &Check::status), seconds, cases);
}

}  // namespace cudamedic::output
