#include "arguments.hpp"

#include <CLI/CLI.hpp>

#include "syncer/util/error.hpp"
#include "syncer/util/version.hpp"

namespace syncer::cli {
namespace {

// Adds flags to one command. Each --foo-bar can also be set as SYNCER_FOO_BAR.
class Flags {
 public:
  explicit Flags(CLI::App& app, std::string group = "Options")
      : app_(app), group_(std::move(group)) {}

  template <typename Value>
  CLI::Option* value(const std::string& names, Value& target, const std::string& placeholder,
                     const std::string& help) {
    return finish(app_.add_option(names, target, help), names)
        ->option_text(placeholder)
        ->allow_extra_args(false);
  }

  void list(const std::string& names, Strings& target, const std::string& placeholder,
            const std::string& help) {
    value(names, target, placeholder, help)->delimiter(',');
  }

  void flag(const std::string& names, bool& target, const std::string& help) {
    finish(app_.add_flag(names, target, help), names);
  }

  template <typename Value>
  CLI::Option* positional(const std::string& name, Value& target, const std::string& help) {
    return app_.add_option(name, target, help)->type_name("");
  }

  CLI::Option* ids(Strings& target) {
    return app_.add_option("ID", target, "CLUSTER/NAMESPACE/NAME, or any unambiguous end of it")
        ->type_name("");
  }

 private:
  CLI::Option* finish(CLI::Option* option, const std::string& names) {
    return option->envname("SYNCER_" + upper(replace_all(split(names, "--").back(), "-", "_")))
        ->group(group_);
  }

  CLI::App& app_;
  std::string group_;
};

void add_common_flags(CLI::App& app, Arguments& a) {
  Flags common(app, "Options for every command");
  common.value("-C,--directory", a.directory, "DIR", "The project's directory");
  common.value("--cluster", a.clusters, "NAME",
               "Only this cluster, or those of a selector; repeatable");
  common.value("-l,--selector", a.selector, "SELECTOR", "Only releases with these labels");
  common.value("-o,--output", a.output, "FORMAT",
               "text or json; markdown for plan; mermaid or dot for graph");
  common
      .value("-j,--jobs", a.jobs, "N",
             "Releases to work on at once (4 for each core, from 8 to 32, as memory allows)")
      ->check(CLI::Range(1, 1024));
  common.value("--helm", a.helm, "PATH", "The helm to run");
  common.value("--cache-dir", a.cache_directory, "DIR",
               "For charts and git mirrors (~/.cache/syncer)");
  common.flag("--offline", a.offline, "Take charts and git repositories from the cache alone");
  common.flag("--locked", a.locked, "Hold a release if syncer.lock is behind for it");
  common
      .value("--prune-limit", a.prune_limit, "N",
             "Prune at most N releases, whatever syncer.yaml says")
      ->check(CLI::Range(0, 1000000));
  common.flag("--adopt", a.adopt, "Take over declared releases that no project owns");
  common.list("--adopt-from", a.adopt_from, "PROJECT/CLUSTER",
              "Take over declared releases from this owner");
  common.value("--log-level", a.log_level, "LEVEL", "debug, info, warn or error")
      ->check(CLI::IsMember({"debug", "info", "warn", "error"}));
  common.value("--log-format", a.log_format, "FORMAT", "text or json")
      ->check(CLI::IsMember({"text", "json"}));

  Flags cluster(app, "Reaching a cluster");
  cluster.value("--kubeconfig", a.kubeconfig, "FILE", "In place of KUBECONFIG");
  cluster.value("--context", a.context, "NAME", "Use this context for the one selected cluster");
  cluster.flag("--in-cluster", a.in_cluster,
               "Use the pod's service account for the one selected cluster");
  cluster.value("--service-account-dir", a.service_account_directory, "DIR",
                "Where token and ca.crt are mounted");

  Flags trust(app, "What the repository may reach");
  trust.list("--allow-env", a.allow_env, "GLOB", "Variables, beyond SYNCER_SECRET_*");
  trust.list("--allow-path", a.allow_path, "DIR", "Files outside the repository");
  trust.list("--allow-exec", a.allow_exec, "PROGRAM", "A post-renderer or credential plugin");

  Flags git(app, "Signing in to git");
  git.value("--git-token-file", a.git_token_file, "FILE",
            "An HTTPS token; or set SYNCER_GIT_TOKEN");
  git.value("--git-username", a.git_username, "NAME",
            "The user that goes with the token (x-access-token)");
  git.list("--git-host", a.git_hosts, "HOST", "Who may get the token (the host of --repo)");
  git.value("--git-ssh-key", a.git_ssh_key, "FILE", "A private key, in place of the SSH agent");
  git.value("--git-known-hosts", a.git_known_hosts, "FILE", "Host keys (~/.ssh/known_hosts)");
  git.value("--git-ca-file", a.git_ca_file, "FILE", "A further authority for HTTPS");
  git.value("--git-timeout", a.git_timeout, "DURATION",
            "How long a git server may stay silent (1m)");
}

std::string example_of(const std::string& command) {
  static const std::map<std::string, std::string> examples = {
      {"init", "-C platform --name shop"},
      {"validate", "-C platform"},
      {"lock", "--check"},
      {"update", "api --to 2.4.0"},
      {"outdated", "--cluster prod"},
      {"promote", "staging tier=prod api"},
      {"plan", "--base main -o markdown"},
      {"apply", "--cluster staging api"},
      {"sync", "--repo https://git.example.com/platform.git --ref main"},
      {"run", "--repo https://git.example.com/platform.git --listen :8080"},
      {"status", "prod/shop/api"},
      {"values", "prod/shop/api --explain"},
      {"render", "prod/shop/api"},
      {"graph", "-o mermaid"},
      {"suspend", "api --project shop --reason 'restoring the database'"},
      {"resume", "prod/shop/api"},
      {"rollback", "prod/shop/api 12"},
      {"import", "helmfile ../helmfile.yaml -C platform"},
      {"completion", "bash > ~/.local/share/bash-completion/completions/syncer"},
      {"manual", "| man -l -"}};
  return "syncer " + command + " " + examples.at(command);
}

Flags command(CLI::App& app, const std::string& name, const std::string& help) {
  CLI::App* added = app.add_subcommand(name, help)->group("Commands");
  added->footer("Example: " + example_of(name) +
                "\n\n`syncer --help` lists the options that every command takes.");
  return Flags(*added);
}

void add_lock_commands(CLI::App& app, Arguments& a) {
  Flags lock = command(app, "lock", "Add missing pins to syncer.lock, and keep those that fit");
  lock.flag("--check", a.check, "Write nothing; exit 2 if the lock is behind");
  lock.value("--base", a.base, "REV",
             "For a pull request: send logins only where the merge base does");
  Flags update = command(app, "update", "Move pins to the newest versions allowed");
  update.ids(a.ids);
  update.value("--to", a.to, "VERSION", "Move them to this version instead");
  command(app, "outdated", "List the locked, newest allowed and newest versions").ids(a.ids);
  Flags promote = command(app, "promote", "Copy one cluster's pins to others");
  promote.positional("FROM", a.from_cluster, "A cluster")->required();
  promote.positional("TO", a.to_clusters, "A cluster, or a selector")->required();
  promote.ids(a.ids);
}

void add_deploying_commands(CLI::App& app, Arguments& a) {
  const char* brief = "List objects without their diffs";
  Flags plan = command(app, "plan", "Show what would change");
  plan.ids(a.ids);
  plan.value("--base", a.base, "REV",
             "Compare with the merge base of REV and HEAD, not with the clusters");
  plan.value("--out", a.out, "FILE", "Save the plan for `apply --plan`");
  plan.flag("--detailed-exitcode", a.detailed_exitcode, "Exit 2 if there are changes");
  plan.list("--fail-on", a.fail_on, "WARNING,…", "Exit 1 on these warnings, or on `all`");
  plan.flag("--brief", a.brief, brief);

  Flags apply = command(app, "apply", "Plan, show, ask, and apply");
  apply.ids(a.ids);
  apply.flag("-y,--yes", a.yes, "Do not ask");
  apply.value("--plan", a.plan_file, "FILE", "Apply exactly this saved plan, or refuse");
  apply.flag("--brief", a.brief, brief);

  Flags sync = command(app, "sync", "Pull a git repository and apply it, once");
  Flags run = command(app, "run", "Keep syncing, and serve the status over HTTP");
  for (Flags* flags : {&sync, &run}) {
    flags->value("--repo", a.repo, "URL", "The git repository; a path works too")->required();
    flags->value("--ref", a.ref, "REF", "A branch, tag or commit (the default branch)");
    flags->value("--path", a.path, "DIR", "The project's directory in the repository");
  }
  for (Flags* flags : {&plan, &apply, &sync, &run}) {
    flags->value("--own-release", a.own_release, "NAMESPACE/NAME",
                 "The release that runs syncer: it goes last, and is never pruned");
  }
  for (Flags* flags : {&apply, &sync, &run}) {
    flags->value("--grace-period", a.grace_period, "DURATION",
                 "How long helms may go on after SIGTERM (5m)");
  }
  for (Flags* flags : {&sync, &run}) {
    flags->value("--notify-url", a.notify_url, "URL", "Gets a JSON POST when the outcome changes");
    flags->value("--cache-limit", a.cache_limit, "SIZE", "Trim the cache to this size (1Gi)");
  }
  plan.flag("--drift", a.drift, "Also compare live objects");
  apply.flag("--drift", a.drift, "Also correct live objects that have drifted");
  sync.flag("--drift", a.drift, "Also correct drift, unless a release says `drift: warn`");
  run.value("--interval", a.interval, "DURATION", "The pause between syncs (1m)");
  run.value("--drift-interval", a.drift_interval, "DURATION",
            "The pause between drift checks (10m); 0 for none");
  run.value("--token-file", a.token_file, "FILE",
            "A bearer token for /api; without one, /api is read-only");
  run.value("--webhook-secret-file", a.webhook_secret_file, "FILE",
            "The secret that webhooks are signed with");
  run.list("--allow-host", a.allow_host, "NAME",
           "A public name under which browsers reach the agent");
  run.value("--listen", a.listen, "HOST:PORT", "Where to serve HTTP (127.0.0.1:8080)");
}

void add_incident_commands(CLI::App& app, Arguments& a) {
  Flags suspend = command(app, "suspend", "Hold releases, without a commit");
  Flags resume = command(app, "resume", "Lift what `suspend` or `rollback` has set");
  Flags rollback = command(app, "rollback", "Suspend a release, and roll it back");
  for (Flags* flags : {&suspend, &resume}) {
    flags->ids(a.ids);
    flags->flag("--all", a.all, "The whole project");
  }
  rollback.positional("ID", a.release, "The release")->required();
  rollback.positional("REVISION", a.revision, "By default the last earlier one that was deployed")
      ->check(CLI::Range(1, 1000000000));
  for (Flags* flags : {&suspend, &rollback}) {
    flags->value("--reason", a.reason, "TEXT", "Shown beside the release while it is suspended");
  }
  for (Flags* flags : {&suspend, &resume, &rollback}) {
    flags->value("--project", a.project, "NAME", "Work from the cluster alone, with no checkout");
    flags->value("--state-namespace", a.state_namespace, "NAME",
                 "With --project: its stateNamespace (syncer)");
  }
}

void add_import_command(CLI::App& app, Arguments& a) {
  Flags flags = command(app, "import", "Write a project for releases that something else manages");
  flags.positional("SOURCE", a.source, "cluster, helmfile, flux or terraform")->required();
  flags.positional("PATH", a.inputs,
                   "What to read; - is standard input. With none, flux reads the cluster");
  flags.value("--name", a.name, "NAME", "The project's name (the directory's)");
  flags.list("-n,--namespace", a.namespaces, "NAME", "Only releases in this namespace; repeatable");
  flags.value("--repository", a.repositories, "[NAME=]URL", "Look for charts here too; repeatable");
  flags.list("-e,--environment", a.environments, "NAME",
             "Only this environment of a helmfile; repeatable");
  flags.value("--helmfile", a.helmfile, "PATH", "The helmfile program to run");
}

void add_inspecting_commands(CLI::App& app, Arguments& a) {
  Flags status = command(app, "status", "Show what is deployed; with an id, all about it");
  status.ids(a.ids);
  Flags values = command(app, "values", "Show a release's merged values");
  values.ids(a.ids)->required();
  values.flag("--explain", a.explain, "Give each key's file and line");
  Flags render = command(app, "render", "Print the rendered objects");
  render.ids(a.ids);
  for (Flags* flags : {&status, &values, &render}) {
    flags->flag("--show-secrets", a.show_secrets, "Do not mask anything");
  }
  command(app, "graph", "Show the order of releases");
}

Error usage_error(CLI::App& app, const CLI::ParseError& error) {
  const auto chosen = app.get_subcommands();
  Strings known;
  for (const CLI::App* owner : {&app, chosen.empty() ? &app : chosen.front()}) {
    for (const auto* option : owner->get_options()) {
      known.push_back(option->get_name());
    }
  }
  for (const auto* name : app.get_subcommands([](const CLI::App*) { return true; })) {
    known.push_back(name->get_name());
  }
  const std::string see =
      "see `syncer " + (chosen.empty() ? "" : chosen.front()->get_name() + " ") + "--help`";
  if (const Strings extra = app.remaining(/*recurse=*/true); !extra.empty()) {
    const std::string word = split(extra.front(), "=").front();
    const char* what = chosen.empty() ? "unknown command " : "unexpected argument ";
    return {.message = (word.starts_with('-') ? "unknown option " : what) + quote(word),
            .hint = did_you_mean(word, known, see)};
  }
  return {.message = error.what(), .hint = see};
}

void define(CLI::App& app, Arguments& arguments) {
  app.name("syncer")->description("syncer keeps Helm releases as a git repository says.");
  app.fallthrough();
  app.require_subcommand(0, 1);
  app.set_version_flag("--version",
                       "syncer " + product_version() + " (commit " + built_commit() + ")");
  app.get_formatter()->column_width(34);
  command(app, "init", "Write a starter project")
      .value("--name", arguments.name, "NAME", "The project's name (the directory's)");
  command(app, "validate", "Check the manifests, with no network");
  add_lock_commands(app, arguments);
  add_deploying_commands(app, arguments);
  add_inspecting_commands(app, arguments);
  add_incident_commands(app, arguments);
  add_import_command(app, arguments);
  command(app, "completion", "Print a shell's completions")
      .positional("SHELL", arguments.shell, "bash, zsh or fish")
      ->required();
  command(app, "manual", "Print the man page");
  add_common_flags(app, arguments);
  app.footer(
      "Example: syncer plan -C platform --cluster staging\n\nEach --foo-bar can also be set as "
      "SYNCER_FOO_BAR.");
}

CommandDescription describe(const CLI::App& app) {
  CommandDescription description{.name = app.get_name(), .help = app.get_description()};
  for (const auto* option : app.get_options()) {
    if (option->get_positional()) {
      const std::string name = option->get_name() + (option->get_expected_max() > 1 ? "…" : "");
      description.positionals.push_back(option->get_required() ? name : "[" + name + "]");
    } else if (app.get_parent() == nullptr ||
               app.get_parent()->get_option_no_throw(option->get_name()) == nullptr) {
      description.flags.push_back({.names = split(option->get_name(false, true), ","),
                                   .placeholder = option->get_option_text(),
                                   .help = option->get_description()});
    }
  }
  return description;
}

}  // namespace

std::vector<CommandDescription> describe_commands() {
  CLI::App app;
  Arguments unused;
  define(app, unused);
  std::vector commands = {describe(app)};
  for (const auto* each : app.get_subcommands([](const CLI::App*) { return true; })) {
    commands.push_back(describe(*each));
    commands.back().example = example_of(each->get_name());
  }
  return commands;
}

std::optional<int> parse_arguments(int argc, char** argv, Arguments& arguments) {
  CLI::App app;
  define(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    std::cerr << to_string(usage_error(app, error)) << '\n';
    return 1;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return 1;
  }
  arguments.command = app.get_subcommands().front()->get_name();
  return std::nullopt;
}

}  // namespace syncer::cli
