#pragma once

namespace cudamedic::os {

// Gives the open `file` this mode and the extended attributes of `replaced`, which include its ACL
// and its security label. False, with errno set, on failure.
bool inherit_permissions(int file, int replaced, unsigned mode);

}  // namespace cudamedic::os
