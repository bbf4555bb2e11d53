#pragma once

namespace cudamedic::os {

// From now on, SIGINT, SIGTERM and SIGHUP write this to standard error before they end the process.
// The text must stay valid.
void say_when_interrupted(const char* message);
// The same for standard output.
void print_when_interrupted(const char* output);

// Writes those texts, and ends this process by the signal.
void die_by(int signal);

}  // namespace cudamedic::os
