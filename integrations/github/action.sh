#!/usr/bin/env bash
# The step of action.yml. Its inputs come as variables, so that none is read as a command.
set -euo pipefail

work=$RUNNER_TEMP/cudamedic
program=${INPUT_PROGRAM:-$work/cudamedic}

download() {
  local name place=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF
  name=cudamedic-linux-$(uname -m)
  curl --fail --silent --show-error --location --retry 3 \
    --output "$work/$name" "$place/$name" --output "$work/SHA256SUMS" "$place/SHA256SUMS"
  (cd "$work" && grep "  $name\$" SHA256SUMS | sha256sum --check --quiet)
  install "$work/$name" "$program"
}

build() {
  "$GITHUB_ACTION_PATH/scripts/install-dependencies.sh" build
  cmake -S "$GITHUB_ACTION_PATH" --preset default -B "$work/build"
  cmake --build "$work/build" --target cudamedic
  install "$work/build/cudamedic" "$program"
}

mkdir -p "$work"
if [ -z "$INPUT_PROGRAM" ] && [ ! -x "$program" ]; then
  if [[ $ACTION_REF =~ ^v[0-9]+\.[0-9]+\.[0-9]+$ ]]; then download; else build; fi
fi

image=$INPUT_IMAGE
if [ -n "$image" ] && [ ! -f "$image" ]; then
  trap 'rm -f "$work/image.tar"' EXIT
  docker save --output "$work/image.tar" -- "$image"
  image=$work/image.tar
fi

options=(--annotations)
for option in "--gpu=$INPUT_GPU" "--driver=$INPUT_DRIVER" "--python=$INPUT_PYTHON" \
  "--for=$INPUT_GOAL" "--image=$image"; do
  [ -z "${option#*=}" ] || options+=("$option")
done

if [ -n "$INPUT_LOG" ]; then
  # Status 1 means that a cause was found, and the step that wrote the log has failed the job.
  "$program" explain "${options[@]}" -- "$INPUT_LOG" || [ $? -eq 1 ]
else
  [ "$INPUT_STRICT" != true ] || options+=(--strict)
  "$program" doctor "${options[@]}"
fi
