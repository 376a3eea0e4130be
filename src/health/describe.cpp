#include "syncer/health/judge.hpp"

namespace syncer::health {
namespace {

constexpr std::size_t kMostProblems = 10;
constexpr std::size_t kLongestMessage = 220;

// Kubernetes makes up the end of a pod's name, so only its start can come from a secret.
std::string shown_name(const Trouble& trouble, const diff::Mask& mask) {
  const std::string& name = trouble.object.name;
  const std::string& start = trouble.part.name;
  return trouble.object.kind == "Pod" && name.starts_with(start + "-")
             ? mask.name(start) + name.substr(start.size())
             : mask.name(name);
}

}  // namespace

std::vector<Problem> describe(const std::vector<Trouble>& troubles, const diff::Mask& mask) {
  std::vector<Problem> problems;
  for (const auto& trouble : troubles | std::views::take(kMostProblems)) {
    std::string message = trouble.finding.message;
    if (!trouble.part.hook_events.empty()) {
      message += trouble.object == trouble.part
                     ? " (a hook)"
                     : ", in the hook " + trouble.part.kind + " " + trouble.part.name;
    }
    problems.push_back(
        {.kind = trouble.object.kind,
         .namespace_name = mask.name(trouble.object.namespace_name),
         .name = shown_name(trouble, mask),
         .reason = trouble.finding.quotes ? mask.harmless(trouble.finding.reason)
                                          : trouble.finding.reason,
         .message = mask.text(trouble.finding.quotes ? mask.harmless(message) : message)
                        .shortened(kLongestMessage),
         .count = trouble.count});
  }
  return problems;
}

}  // namespace syncer::health
