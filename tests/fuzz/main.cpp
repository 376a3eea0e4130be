// libFuzzer's entry points. scripts/fuzz names the target and its corpus in the environment.
#include <cstdint>

#include "fuzz/targets.hpp"
#include "syncer/util/files.hpp"
#include "syncer/util/strings.hpp"

namespace {

const syncer::fuzz::Target& chosen() {
  static const auto& target = syncer::fuzz::targets().at(syncer::env("FUZZ_TARGET"));
  return target;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chooses the names
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  for (int number = 0; const auto& seed : chosen().seeds) {
    syncer::write_file(syncer::env("FUZZ_CORPUS") + "/seed-" + std::to_string(number++), seed)
        .value();
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen().check({data, data + size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
