#pragma once

// Where a package's wheels are published, and getting them from there.

#include "build/fetch.hpp"
#include "build/wheel_choice.hpp"

namespace cudamedic::build {

struct WheelPlace {
  enum class Kind : std::uint8_t { user, index, maker, third_party };

  Kind kind = Kind::user;
  // A folder, a page or one wheel, whose address may hold {version}. Empty for the index.
  std::string address;
  std::string versions;  // Those that it can have.
  std::string owner;     // Of a third party's place.

  // Its host or its folder.
  [[nodiscard]] std::string title() const;
};

struct WheelSearch {
  std::string name, versions;
  Strings pip_request;  // The requirement, then an index's option or the wheel's companions.
  WheelNeeds needs;
  std::vector<WheelPlace> places;         // In the order in which they are tried.
  std::vector<WheelPlace> third_parties;  // These are only named.
};

// The search has no places when no wheel is to be tried. Fails when the package comes only as
// wheels, and none fits.
Result<WheelSearch> plan_wheel_search(const BuildTarget& target, const Machine& machine,
                                      const Catalog& catalog, const Downloads& downloads);

// The suitable wheels of a place other than the index, best first, with absolute addresses. Fails
// as `unavailable` when its host does not answer. Offline, its part of the cache stands for it.
Result<std::vector<formats::PackageLink>> list_wheels(const WheelPlace& place,
                                                      const WheelSearch& search,
                                                      const Downloads& downloads);
// Puts one of them into the cache, and returns its path there.
Result<std::string> fetch_listed(const formats::PackageLink& wheel, const WheelPlace& place,
                                 const Downloads& downloads);

// Has pip download the index's wheel, and returns its path. Fails as `absent` when there is none
// for this Python. Of pip's other places it may look only at those that are `unread`, since it may
// have a password or a certificate for them.
Result<std::string> fetch_from_index(const WheelSearch& search, const Strings& unread,
                                     const Downloads& downloads);

}  // namespace cudamedic::build
