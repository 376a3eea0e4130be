#pragma once

#include "syncer/plan/mask.hpp"
#include "syncer/plan/plan.hpp"
#include "syncer/plan/session.hpp"

namespace syncer::plan {

/// One side of a comparison. It is not masked.
struct Rendering {
  ChartSummary chart;
  Json values = Json::object();
  kube::Objects objects;
  kube::Objects hooks;
  kube::Objects crds;
  std::set<kube::ObjectKey> from_lists;
};

/// The PersistentVolumeClaims, CRDs and Namespaces that an uninstall of this would delete.
[[nodiscard]] Strings data_lost_by_uninstall(const Rendering& rendering);
/// Those that go when an upgrade drops these objects.
[[nodiscard]] Strings data_lost_with(const kube::Objects& objects);

/// Reads what helm stored for a revision. Only the top chart's `crds/` are in it.
[[nodiscard]] Result<Rendering> from_record(const Json& record);

/// The operation that takes a release from `latest`, which may be null, to its next revision.
[[nodiscard]] helm::Change change_after(const helm::Revision* latest);

inline constexpr const char* kHelmSaid = "helm: ";

/// Renders one release. Errors are masked; helm's own start with kHelmSaid, and have a cause.
class Renderer {
 public:
  /// Fetches the chart, and teaches `mask` the release's inputs. The mask must outlive this.
  [[nodiscard]] static Result<Renderer> open(Session& session, const manifest::Release& release,
                                             const Desired& desired, Mask& mask);

  /// With no cluster.
  [[nodiscard]] Result<Rendering> render(const helm::Capabilities& capabilities,
                                         bool as_upgrade) const;
  /// With the cluster's version, APIs and `lookup`.
  [[nodiscard]] Result<Rendering> rehearse(const helm::Change& change, const Link& link) const;

  /// Repeats a render, if the chart uses chance or the clock.
  [[nodiscard]] std::optional<Rendering> second_render(
      const std::function<Result<Rendering>()>& how) const;

  [[nodiscard]] const helm::Input& input() const { return input_; }
  /// With subcharts unpacked.
  [[nodiscard]] const chart::Files& files() const { return files_; }
  [[nodiscard]] Result<kube::Objects> crds() const;

 private:
  Renderer(const helm::Helm& helm, const manifest::Release& release, const Desired& desired,
           const Mask& mask)
      : helm_(&helm), release_(&release), desired_(&desired), mask_(&mask) {}
  [[nodiscard]] Result<std::string> output_of(const Result<helm::Run>& run) const;
  [[nodiscard]] Result<Rendering> assemble(const std::string& manifest) const;

  const helm::Helm* helm_;
  const manifest::Release* release_;
  const Desired* desired_;
  const Mask* mask_;
  helm::Input input_;
  chart::Files files_;
};

/// What a cluster entry declares for rendering with no cluster at hand.
[[nodiscard]] helm::Capabilities declared_capabilities(const manifest::Project& project,
                                                       const std::string& cluster);

/// An object as YAML, with its usual keys first.
[[nodiscard]] std::string object_text(const Json& object);

[[nodiscard]] ChartSummary summary_of(const chart::Pin& pin);

}  // namespace syncer::plan
