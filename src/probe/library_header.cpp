#include "probe/library_header.hpp"

#include "formats/fields.hpp"

namespace cudamedic::probe {

Choice find_library_header(SurveyState& context, const Component& family, const std::string& folder,
                           const Version& preferred) {
  Choice best;
  for (const auto& pattern : family.headers) {
    for (const auto& path : context.reader.glob(folder, pattern)) {
      if (!context.reader.exists(path)) continue;
      const auto version =
          formats::macro_version(context.reader.text(path, 1U << 16U), family.version_macros);
      if (version.known() && !version.differs(preferred, 1))
        return {.path = path, .version = version};
      if (best.path.empty() || (version.known() && !best.version.known())) {
        best = {.path = path, .version = version};
      }
    }
  }
  return best;
}

}  // namespace cudamedic::probe
