#pragma once

// The toolkit, and the host compiler for it.

#include "resolve/request.hpp"
#include "resolve/situation.hpp"

namespace cudamedic::resolve {

// The installed toolkit that suits the goal, the driver and the GPUs best, or null. It is the one
// to advise, whichever is in use.
const Toolkit* best_toolkit(const Situation& c);

// The same, except that the toolkit in use stays unless it would make the build fail.
const Toolkit* toolkit_to_build_with(const Situation& c);

// The CUDA release to install when no toolkit suits the goal.
Version cuda_to_install(const Situation& c);

// What to compile for, with PTX, when no GPU is known.
std::vector<int> common_architectures(const std::function<bool(int)>& is_usable);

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
