#pragma once

// LEAD: delete this once build/project_kind.cpp and tests/fuzz/targets.cpp include the new path.
#include "project/project_file.hpp"
