#include "syncer/agent/pull.hpp"

#include "syncer/util/files.hpp"
#include "syncer/util/url.hpp"

namespace syncer::agent {

Pulled pull(const Origin& origin, plan::Settings settings) {
  if (settings.git.token_hosts.empty() && is_http_url(origin.url)) {
    settings.git.token_hosts = {origin.url};
  }
  const bool is_path = git::is_local_url(origin.url) && !origin.url.starts_with("file:");
  auto commit = settings.remotes().fetch(is_path ? real_path(origin.url) : origin.url, origin.ref);
  if (!commit) {
    return {.planned = std::unexpected(Errors{commit.error()})};
  }
  auto source = plan::Session::load({.tree = commit->tree, .directory = join_path("", origin.path)},
                                    settings);
  if (!source) {
    return {.commit = *commit, .planned = std::unexpected(source.error())};
  }
  return {
      .commit = *commit,
      .planned = plan::plan_against_clusters(std::move(*source), settings, plan::Detail::versions)
                     .transform_error([](const Error& error) { return Errors{error}; })};
}

}  // namespace syncer::agent
