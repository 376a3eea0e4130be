#include <limits>
#include <ranges>

#include "health_check.hpp"
#include "repair.hpp"
#include "syncer/diff/reconcile.hpp"
#include "syncer/diff/rendering.hpp"
#include "syncer/kube/conditions.hpp"
#include "syncer/observe/data.hpp"
#include "syncer/util/log.hpp"
#include "syncer/util/parallel.hpp"
#include "syncer/util/time.hpp"

namespace syncer::apply {
namespace {

constexpr std::chrono::seconds kPatienceWithDropped(15);

bool has_run_to_its_end(const kube::ObjectKey& key, const Json& live) {
  if (key.group == "batch" && key.kind == "Job") {
    return kube::condition_status(live, "Complete") == "True" ||
           kube::condition_status(live, "Failed") == "True";
  }
  return key.group.empty() && key.kind == "Pod" &&
         contains({"Succeeded", "Failed"}, text_at(live, "status.phase"));
}

bool was_written_by_helm(const Json& live) {
  return std::ranges::any_of(list_at(live, "metadata.managedFields"), [](const Json& entry) {
    return text_at(entry, "manager").starts_with("helm");
  });
}

struct Sweep {
  const kube::Writer& client;
  const manifest::ReleaseId& id;
  const diff::Mask& mask;
  const char* left_by = "from a failed revision";
  /// What is younger than this only has the name of the object that is looked for.
  std::int64_t made_by = std::numeric_limits<std::int64_t>::max();
  Memo<Result<kube::Resources>> resources;
  observe::LiveData data{client};

  // Null if it is not there.
  Result<Json> find_any(const Json& object, std::string& path) {
    const auto& served = resources.get("", [&] { return kube::discover(client); });
    if (!served) {
      return std::unexpected(served.error());
    }
    path = observe::path_of(*served, id, object).value_or("");
    return path.empty() || text_at(object, "metadata.name").empty() ? Json() : client.find(path);
  }

  // Null also if it is not this release's. An operator may copy helm's annotations from its custom
  // resource to what it makes, as when an ExternalSecret takes the place of a Secret.
  Result<Json> find(const Json& object, std::string& path) {
    Json live = TRY(find_any(object, path));
    const auto created = parse_timestamp(text_at(live, "metadata.creationTimestamp"));
    // Times are in whole seconds, so within one only the writer tells.
    const bool is_younger = created > made_by || (created == made_by && !was_written_by_helm(live));
    const bool is_anothers =
        is_younger ||
        std::ranges::any_of(list_at(live, "metadata.ownerReferences"),
                            [](const Json& owner) { return flag_at(owner, "controller"); });
    return helm::release_of(live) == id.key() && !is_anothers ? live : Json();
  }

  Result<> remove(const kube::ObjectKey& key, const Json& object) {
    std::string path;
    const Json live = TRY(find(object, path));
    const bool is_going = !text_at(live, "metadata.deletionTimestamp").empty();
    return live.is_null() || is_going || kube::has_keep_policy(live)
               ? Result<>()
               : delete_unless_data(key, live, path);
  }

  // A hook's object says nothing of its release, so its age must show that a revision since then
  // made it. An older run, such as that of a deleted revision, may be what made the hook fail. That
  // may also be another release's, so it goes only once it has ended.
  Result<> remove_hook(const kube::ObjectKey& key, const Json& hook, std::int64_t made_since,
                       bool has_failed) {
    std::string path;
    const Json live = TRY(find_any(hook, path));
    const bool is_older = parse_timestamp(text_at(live, "metadata.creationTimestamp")) < made_since;
    if (!at(live, "metadata.annotations").contains("helm.sh/hook") ||
        (is_older && !(has_failed && has_run_to_its_end(key, live)))) {
      return {};
    }
    return delete_unless_data(kube::without_hook_events(key), live, path);
  }

  Result<> delete_unless_data(const kube::ObjectKey& key, const Json& live,
                              const std::string& path) {
    const std::string title = id.text() + ": " + to_string(mask.key(key));
    if (!diff::data_lost_with({{key, live}}, TRY(data.owned_by({{key, live}})), mask).empty()) {
      log::warn(title + " is left " + left_by + ", and stays because it may hold data",
                {{"release", id.text()}});
      return {};
    }
    TRY(kube::delete_object(client, path, text_at(live, "metadata.uid")));
    log::info(title + " was left " + left_by + ", and is deleted", {{"release", id.text()}});
    return {};
  }

  // Helm 3 installs over a custom resource without looking at it, and so changes nothing in it.
  Result<> overwrite(const Json& wanted) {
    std::string path;
    if (TRY(find(wanted, path)).is_null()) {
      return {};
    }
    // If the server refuses it, so it will helm's, which reports that better.
    TRY(client.send({.method = "PATCH",
                     .path = path + "?fieldManager=helm",
                     .body = wanted,
                     .content_type = kube::kMergePatch}));
    return {};
  }

  Result<> strip(const Json& object, const std::vector<const Json*>& kept) {
    if (Json trial = object; !diff::strip_leftovers(trial, object, kept)) {
      return {};
    }
    for (int conflicts = 0; conflicts < 4; ++conflicts) {
      std::string path;
      Json live = TRY(find(object, path));
      // If the object is not valid without those fields, the upgrade can still replace them.
      if (!diff::strip_leftovers(live, object, kept) ||
          TRY(client.send({.method = "PUT", .path = path + "?fieldManager=helm", .body = live}))
                  .status != 409) {
        break;
      }
    }
    return {};
  }
};

}  // namespace

Result<> clear_hooks(const kube::Writer& client, const manifest::ReleaseId& id,
                     const std::vector<const helm::Revision*>& revisions, const diff::Mask& mask,
                     StaleHooks which) {
  const auto sweep_all = [&]() -> Result<> {
    Sweep sweep{client, id, mask};
    for (const auto* revision : revisions) {
      const Json record = TRY(helm::read_record(client, *revision));
      for (const auto& stored : list_at(record, "hooks")) {
        const std::string phase = text_at(stored, "last_run.phase");
        for (const auto& [key, hook] :
             kube::parse_objects(text_at(stored, "manifest"), id.namespace_name)
                 .value_or(kube::Objects{})) {
          if (!phase.empty() && (!kube::has_hook_policy(hook, "before-hook-creation") ||
                                 (which == StaleHooks::also_unfinished && phase != "Succeeded"))) {
            TRY(sweep.remove_hook(key, hook, revision->created, phase != "Succeeded"));
          }
        }
      }
    }
    return {};
  };
  return sweep_all().transform_error([&](Error error) {
    return explain(mask.error(std::move(error)), "cannot clear up the hooks of a failed revision");
  });
}

void clear_dropped(const kube::Writer& client, const manifest::ReleaseId& id, const Json& before,
                   int revision, const diff::Mask& mask, const Cancellation& cancellation) {
  const auto sweep_all = [&]() -> Result<> {
    const auto history = TRY(helm::history(client, id));
    if (history.empty() || history.back().number != revision || !history.back().is_deployed()) {
      return {};
    }
    const auto now = TRY(helm::read_record(client, history.back()).and_then(diff::from_record));
    // Under another group or namespace, it may still be the same object.
    std::set<std::pair<std::string, std::string>> wanted;
    for (const auto& key : keys_of_both(now.objects, now.hooks)) {
      wanted.emplace(key.kind, key.name);
    }
    Sweep sweep{client, id, mask, "although the chart has dropped it", history.back().created};
    Result<> all;
    for (const auto& [key, object] : helm::objects_of(before).value_or(kube::Objects{})) {
      if (wanted.contains({key.kind, key.name}) || kube::has_keep_policy(object)) {
        continue;
      }
      // A refusal ends the tries, so any other error outranks it.
      if (auto one = sweep.remove(key, object);
          !one && (all || one.error().cause != Cause::refused)) {
        all = std::move(one);
      }
    }
    return all;
  };
  Result<> swept;
  std::ignore = poll(kPatienceWithDropped, cancellation, [&] {
    swept = sweep_all();
    return !swept && swept.error().cause == Cause::refused ? Result<>() : swept;
  });
  if (!swept) {
    log::warn(id.text() + ": warning: objects that the chart has dropped may be left: " +
                  mask.text(swept.error().message).text(),
              {{"release", id.text()}});
  }
}

Result<> remove_dropped_secret_keys(const kube::Writer& client, const kube::Objects& before,
                                    const kube::Objects& after) {
  for (const auto& [key, now] : after) {
    const Json* old = key.kind == "Secret" && key.group.empty() ? find_in(before, key) : nullptr;
    Json patch;
    for (const auto& name : old == nullptr ? Strings{} : keys_of(map_at(*old, "stringData"))) {
      if (!at(now, "stringData").contains(name) && !at(now, "data").contains(name)) {
        patch["data"][name] = nullptr;
      }
    }
    if (patch.is_null()) {
      continue;
    }
    const kube::Reply reply = TRY(client.send(
        {.method = "PATCH",
         .path = kube::core_path(key.namespace_name, "secrets", key.name) + "?fieldManager=helm",
         .body = patch,
         .content_type = kube::kMergePatch}));
    if (!reply.ok() && reply.status != 404) {
      Error error = explain(reply.refusal().error(),
                            "cannot remove the keys that have left " + to_string(key));
      if (reply.status == 422) {
        error.hint = "an immutable Secret cannot lose a key; give it a new name in the chart";
      }
      return std::unexpected(error);
    }
  }
  return {};
}

Result<> clear_leftovers(const kube::Writer& client, const manifest::ReleaseId& id,
                         const helm::Recovery& recovery, const kube::Objects& next,
                         const diff::Mask& mask) {
  const auto sweep_all = [&]() -> Result<> {
    const kube::Objects baseline =
        recovery.baseline == nullptr
            ? kube::Objects{}
            : TRY(helm::read_record(client, *recovery.baseline).and_then(helm::objects_of));
    Sweep sweep{client, id, mask};
    for (const auto* revision : recovery.abandoned) {
      const Json record = TRY(helm::read_record(client, *revision));
      // A manifest that does not parse was never applied.
      for (const auto& [key, object] : helm::objects_of(record).value_or(kube::Objects{})) {
        std::vector kept = {find_in(next, key), find_in(baseline, key)};
        std::erase(kept, nullptr);
        if (kept.empty()) {
          TRY(sweep.remove(key, object));
        } else if (next.contains(key) && !helm::is_server_side(record)) {
          TRY(sweep.strip(object, kept));
          if (recovery.baseline == nullptr && kube::is_custom_group(key.group) &&
              object != next.at(key)) {
            TRY(sweep.overwrite(next.at(key)));
          }
        }
      }
    }
    return {};
  };
  return sweep_all().transform_error([&](Error error) {
    return explain(mask.error(std::move(error)), "cannot clear up after a failed revision");
  });
}

}  // namespace syncer::apply
