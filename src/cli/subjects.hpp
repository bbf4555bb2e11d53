#pragma once

// Which machine a command is about: this shell, another context, an image or a snapshot.

#include "cli/invocation.hpp"

namespace cudamedic {

// Opens what --from or --image names.
Result<void> choose_subject(Invocation& invocation);

// What the options name in the place of this shell; with none of them, this shell.
Result<Subject> named_subject(Invocation& invocation);
Subject shell_subject(Invocation& invocation);
// Its files as the subject sees them. `own` holds the reader where that is not the invocation's.
Reader& reader_of(Invocation& invocation, const Subject& subject, std::optional<Reader>& own);
Result<Machine> survey_subject(Invocation& invocation, Subject subject,
                               SurveyOptions questions = {});

}  // namespace cudamedic
