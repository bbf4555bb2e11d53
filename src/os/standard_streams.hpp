#pragma once

#include <string>

namespace cudamedic::os {

bool input_is_terminal();
bool output_is_terminal();
bool errors_go_to_terminal();

// Asks the user at the terminal. Only "y" and "yes" count as agreement.
bool user_agrees(const std::string& question);

}  // namespace cudamedic::os
