#pragma once

#include <optional>
#include <string>

#include "syncer/util/strings.hpp"

namespace syncer::cli {

/// The command line, as typed.
struct Arguments {
  std::string command;
  Strings ids;

  std::string directory = ".";
  Strings clusters;
  std::string selector;
  std::string output = "text";
  int jobs = 0;
  std::string helm = "helm";
  std::string cache_directory;
  bool offline = false;
  bool locked = false;
  int prune_limit = -1;
  bool adopt = false;
  Strings adopt_from;
  std::string log_level = "info";
  std::string log_format = "text";

  std::string kubeconfig;
  std::string context;
  bool in_cluster = false;
  std::string service_account_directory;

  Strings allow_env;
  Strings allow_path;
  Strings allow_exec;

  std::string git_token_file;
  std::string git_username;
  Strings git_hosts;
  std::string git_ssh_key;
  std::string git_known_hosts;
  std::string git_ca_file;
  std::string git_timeout = "1m";

  std::string name;
  bool check = false;
  std::string to;
  std::string from_cluster;
  std::string to_clusters;
  std::string base;
  std::string out;
  bool detailed_exitcode = false;
  Strings fail_on;
  bool brief = false;
  std::string plan_file;
  bool yes = false;
  std::string repo;
  std::string ref;
  std::string path;
  std::string interval = "1m";
  std::string listen = "127.0.0.1:8080";
  bool drift = false;
  std::string drift_interval = "10m";
  std::string grace_period = "5m";
  std::string own_release;
  std::string notify_url;
  std::string cache_limit = "1Gi";
  std::string token_file;
  std::string webhook_secret_file;
  Strings allow_host;

  bool all = false;
  std::string project;
  std::string state_namespace = "syncer";
  std::string reason;
  std::string release;
  int revision = 0;

  std::string source;
  Strings inputs;
  Strings repositories;
  Strings namespaces;
  Strings environments;
  std::string helmfile = "helmfile";

  std::string shell;
  bool show_secrets = false;
  bool explain = false;
};

/// Returns an exit code if there is nothing more to do: help was shown, or a flag was wrong.
[[nodiscard]] std::optional<int> parse_arguments(int argc, char** argv, Arguments& arguments);

struct CommandDescription {
  struct Flag {
    Strings names;
    std::string placeholder;  ///< Empty if it takes no value.
    std::string help;
  };

  std::string name;
  std::string help;
  std::string example;
  Strings positionals;
  std::vector<Flag> flags;
};

/// The first is syncer itself, with the flags that every command takes.
[[nodiscard]] std::vector<CommandDescription> describe_commands();

/// The commit that this binary was built from, or "unknown".
[[nodiscard]] const char* built_commit();

}  // namespace syncer::cli
