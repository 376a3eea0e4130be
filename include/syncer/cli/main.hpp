#pragma once

namespace syncer::cli {

/// Runs one command line, and returns the exit code.
[[nodiscard]] int main(int argc, char** argv);

}  // namespace syncer::cli
