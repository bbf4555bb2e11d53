#pragma once

#include <string>

namespace cudamedic::os {

bool input_is_terminal();
bool output_is_terminal();
bool errors_go_to_terminal();

// Puts `question` to the user at the terminal. Only a clear yes is true.
bool user_agrees(const std::string& question);

}  // namespace cudamedic::os
