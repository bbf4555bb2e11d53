#pragma once

// The host compiler for the situation's toolkit.

#include "model/resolution.hpp"
#include "resolve/request.hpp"
#include "resolve/situation.hpp"

namespace cudamedic::resolve {

// Why nvcc refuses `compiler`; empty when it does not.
Sentence compiler_conflict(const Situation& c, const Compiler& compiler);

// Why a build fails with a compiler that nvcc accepts, or null.
const CudaTable::BrokenCompiler* known_breakage(const Situation& c, const Compiler& compiler);

// Whether the build goes through a torch that leaves nvcc to find a gcc by itself.
bool ignores_cc(const Situation& c);

// Whether CC is a command such as "ccache gcc", which nvcc would take for one program's name.
bool has_cc_of_two_words(const Situation& c);

// The newest installed gcc that works with the toolkit, or null.
const Compiler* best_compiler(const Situation& c);

// The major versions of gcc that work with it, newest first.
std::vector<int> suitable_gcc_majors(const Situation& c);

// A toolkit of this version, as far as the tables describe it before it is installed.
Toolkit expected_toolkit(const Version& cuda, const Catalog& catalog);

// The gcc for a planned toolkit: the machine's where one suits, else conda-forge's. None, with a
// note in `plan`, when neither does.
std::optional<ResolvedComponent> resolve_compiler(const Version& cuda, const Version& torch,
                                                  const Request& request, const Machine& machine,
                                                  const Catalog& catalog, Resolution& plan);

// The C++ compiler that goes with a gcc, and the reverse.
std::string cxx_beside(const std::string& path);
std::string cc_beside(const std::string& path);

}  // namespace cudamedic::resolve
