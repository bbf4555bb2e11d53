#pragma once

namespace cudamedic::output {}  // namespace cudamedic::output
