#include "kit/sandbox.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "syncer/util/shutdown.hpp"
#include "syncer/yaml/node.hpp"

namespace syncer::test {

Json from_yaml(const std::string& text) {
  return must(yaml::load(text, "test"));
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = Clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (Clock::now() > deadline) {
      return false;
    }
    sleep_unless_stopped(Duration(100));
  }
  return true;
}

void expect_golden(const std::string& name, const std::string& actual) {
  const std::string file = source_path("tests/golden/" + name);
  if (env("SYNCER_UPDATE_GOLDEN") == "1") {
    must(write_file(file, actual));
  }
  EXPECT_EQ(must(read_file(file)), actual) << "SYNCER_UPDATE_GOLDEN=1 rewrites " << name;
}

chart::Files echo_chart(const std::string& name, const std::string& version,
                        const chart::Files& more) {
  chart::Files files = more;
  files.emplace("Chart.yaml", "apiVersion: v2\nname: " + name + "\nversion: " + version + "\n");
  files.emplace("templates/echo.yaml", R"(apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}{{ if not .Chart.IsRoot }}-{{ .Chart.Name }}{{ end }}
data:
  version: {{ .Chart.Version | quote }}
  values: {{ toJson .Values | quote }}
{{- if .Values.broken }}{{ fail "broken on purpose" }}{{ end }}
)");
  return files;
}

Sandbox::Sandbox() : top_(must(TempDir::create())) {
  for (const char* directory : {".", "../home", "../tmp"}) {
    must(make_directories(path(directory)));
  }
  environment = {{"PATH", env("PATH")},
                 {"HOME", path("../home")},
                 {"TMPDIR", path("../tmp")},
                 {"KUBECONFIG", path("../no-kubeconfig")},
                 {"GIT_CONFIG_NOSYSTEM", "1"}};
  write("../home/.gitconfig",
        "[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        "[protocol \"file\"]\nallow = always\n");
}

std::string Sandbox::path(const std::string& file) const {
  return join_path(top_.path() + "/repo", file);
}

void Sandbox::write(const std::string& file, const std::string& content) const {
  must(write_file(path(file), content));
}

void Sandbox::write_program(const std::string& file, const std::string& script) const {
  write(file, "#!/bin/sh\n" + script + "\n");
  chmod(path(file).c_str(), S_IRWXU);
}

void Sandbox::write_chart(const std::string& directory, const chart::Files& files) const {
  for (const auto& [name, content] : files) {
    write(directory + "/" + name, content);
  }
}

void Sandbox::edit(const std::string& file, const std::string& from, const std::string& to) const {
  const std::string text = read(file);
  if (!text.contains(from)) {
    throw std::runtime_error(file + " does not hold " + from);
  }
  write(file, replace_all(text, from, to));
}

void Sandbox::remove(const std::string& file) const {
  remove_all(path(file));
}

std::string Sandbox::read(const std::string& file) const {
  return must(read_file(path(file)));
}

Command Sandbox::command(const Strings& arguments) const {
  return {.arguments = arguments,
          .environment = environment,
          .directory = path("."),
          .timeout = std::chrono::minutes(5)};
}

Exit Sandbox::attempt(const Strings& arguments) const {
  return must(run(command(arguments)));
}

std::string Sandbox::shell(const Strings& arguments) const {
  const Exit exit = attempt(arguments);
  if (exit.code != 0) {
    throw std::runtime_error(join(arguments, " ") + " failed:\n" + exit.out + exit.err);
  }
  return exit.out;
}

std::string Sandbox::commit(const std::string& directory) const {
  shell({"git", "-C", directory, "init", "--quiet"});
  shell({"git", "-C", directory, "add", "--all"});
  shell({"git", "-C", directory, "commit", "--quiet", "--allow-empty", "--message=change"});
  return std::string(trim(shell({"git", "-C", directory, "rev-parse", "HEAD"})));
}

Exit Sandbox::syncer(Strings arguments) const {
  arguments.insert(arguments.begin(), build_path("syncer"));
  return attempt(arguments);
}

std::string Sandbox::output(const Strings& arguments, int code) const {
  const Exit exit = syncer(arguments);
  EXPECT_EQ(exit.code, code) << join(arguments, " ") << "\n" << exit.out << exit.err;
  return exit.out + exit.err;
}

Json Sandbox::json(Strings arguments, int code) const {
  arguments.emplace_back("--output=json");
  const Exit exit = syncer(arguments);
  EXPECT_EQ(exit.code, code) << join(arguments, " ") << "\n" << shorten(exit.out, 6000) << exit.err;
  return must(parse_json(exit.out));
}

Background::Background(const Sandbox& sandbox, const Strings& arguments) {
  static int serial = 0;
  log_path_ = sandbox.path("../background-" + std::to_string(serial++) + ".log");
  Strings words = {"env", "-i", "-C", sandbox.path(".")};
  for (const auto& [name, value] : sandbox.environment) {
    words.push_back(name + "=" + value);
  }
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  const Descriptor log(open(log_path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  pid_ = fork();
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(log.get(), STDOUT_FILENO);
    dup2(log.get(), STDERR_FILENO);
    execv("/usr/bin/env", argv.data());
    _exit(127);
  }
}

Background::~Background() {
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
}

std::string Background::log() const {
  return read_file(log_path_).value_or("");
}

void Background::signal(int number) const {
  if (pid_ > 0) {
    kill(pid_, number);
  }
}

int Background::stop() {
  signal(SIGTERM);
  return wait();
}

int Background::wait() {
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

Strings decisions(const Json& document) {
  Strings lines;
  for (const auto& release : list_at(document, "releases")) {
    lines.emplace_back(trim(join({base_name(text_at(release, "id")), text_at(release, "action"),
                                  text_at(release, "reason"), text_at(release, "result")},
                                 " ")));
  }
  return lines;
}

Json release_in(const Json& document, const std::string& name) {
  for (const auto& release : list_at(document, "releases")) {
    if (("/" + text_at(release, "id")).ends_with("/" + name)) {
      return release;
    }
  }
  throw std::runtime_error("no release " + name + " in " + dump(document));
}

Strings warning_codes_in(const Json& document) {
  Strings codes;
  for (const auto& release : list_at(document, "releases")) {
    for (const auto& warning : list_at(release, "warnings")) {
      codes.push_back(text_at(warning, "code"));
    }
  }
  return codes;
}

}  // namespace syncer::test
