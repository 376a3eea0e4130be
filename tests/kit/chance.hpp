#pragma once

#include <random>

#include "syncer/util/json.hpp"

namespace syncer::test {

/// Seeded input for property tests. SYNCER_SEED picks another sequence.
class Chance {
 public:
  explicit Chance(int stream = 0)
      : random_(
            static_cast<unsigned>((parse_integer(env("SYNCER_SEED")).value_or(1) * 10) + stream)) {}

  std::size_t below(std::size_t limit) { return random_() % limit; }
  std::string pick(const Strings& choices) { return choices[below(choices.size())]; }
  /// Lower-case letters.
  std::string word(std::size_t length);
  /// UTF-8 text, made of what YAML gives a meaning to. It may be empty.
  std::string awkward_text();
  /// Any value of a values file, so its numbers are floats.
  Json value(int depth = 0);

 private:
  std::mt19937 random_;
};

}  // namespace syncer::test
