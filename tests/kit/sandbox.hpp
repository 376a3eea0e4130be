#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <stdexcept>

#include "kit/paths.hpp"
#include "syncer/chart/archive.hpp"
#include "syncer/util/files.hpp"
#include "syncer/util/process.hpp"

namespace syncer::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

/// The value of a result that the test cannot go on without.
template <typename T>
T must(Result<T> result) {
  if (!result) {
    throw std::runtime_error(to_string(result.error()));
  }
  return *std::move(result);
}

/// The error as a user would read it; empty if there is none.
template <typename T>
std::string error_of(const Result<T>& result) {
  return result ? "" : to_string(result.error());
}

[[nodiscard]] Json from_yaml(const std::string& text);
/// Waits for up to a minute.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);
/// Compares with tests/golden/NAME. SYNCER_UPDATE_GOLDEN=1 rewrites the file.
void expect_golden(const std::string& name, const std::string& actual);

/// A chart that puts the values it gets into a ConfigMap named after the release.
[[nodiscard]] chart::Files echo_chart(const std::string& name, const std::string& version,
                                      const chart::Files& more = {});

/// A project's directory with a home of its own. Programs run here see nothing of the machine's
/// environment, so none can find its kubeconfig, service account or logins.
class Sandbox {
 public:
  Sandbox();

  /// Relative to the project's directory; "../x" is outside the repository.
  [[nodiscard]] std::string path(const std::string& file) const;
  void write(const std::string& file, const std::string& content) const;
  void write_program(const std::string& file, const std::string& script) const;
  void write_chart(const std::string& directory, const chart::Files& files) const;
  void edit(const std::string& file, const std::string& from, const std::string& to) const;
  void remove(const std::string& file) const;
  [[nodiscard]] std::string read(const std::string& file) const;

  [[nodiscard]] Command command(const Strings& arguments) const;
  [[nodiscard]] Exit attempt(const Strings& arguments) const;
  /// Throws unless the program succeeds. Returns its output.
  std::string shell(const Strings& arguments) const;
  /// Commits everything, and returns the commit's id.
  std::string commit(const std::string& directory = ".") const;

  [[nodiscard]] Exit syncer(Strings arguments) const;
  /// Expects the exit code, and returns both outputs.
  std::string output(const Strings& arguments, int code = 0) const;
  /// The same with `-o json`.
  Json json(Strings arguments, int code = 0) const;

  Environment environment;

 private:
  TempDir top_;
};

/// A program that runs until this object is destroyed.
class Background {
 public:
  Background(const Sandbox& sandbox, const Strings& arguments);
  ~Background();
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;

  [[nodiscard]] std::string log() const;
  /// Sends SIGTERM, and returns the exit code.
  int stop();
  void signal(int number) const;
  /// Returns the exit code, or -1 after a signal.
  int wait();
  [[nodiscard]] int pid() const { return pid_; }

 private:
  std::string log_path_;
  int pid_ = 0;
};

/// "NAME ACTION REASON" for each release of a plan, with its result if it has one.
[[nodiscard]] Strings decisions(const Json& document);
/// The release whose id ends in this name.
[[nodiscard]] Json release_in(const Json& document, const std::string& name);
[[nodiscard]] Strings warning_codes_in(const Json& document);

}  // namespace syncer::test
