#pragma once

#include "syncer/apply/outcome.hpp"
#include "syncer/report/style.hpp"

namespace syncer::report {

inline constexpr std::size_t kGitHubCommentLimit = 65536;

/// With `brief`, objects are listed without their diffs.
[[nodiscard]] std::string plan_text(const plan::Plan& plan, const Style& style, bool brief);

/// At most `limit` bytes. Detail is dropped, largest first, until it fits.
[[nodiscard]] std::string plan_markdown(const plan::Plan& plan,
                                        std::size_t limit = kGitHubCommentLimit);

/// Stands in for the Markdown of a plan that could not be made.
[[nodiscard]] std::string failure_markdown(const Errors& errors);

[[nodiscard]] Json plan_json(const plan::Plan& plan);

/// The plan's document, in which each release also has its result.
[[nodiscard]] Json result_json(const plan::Plan& plan, const apply::Outcomes& outcomes);
[[nodiscard]] std::string result_text(const plan::Plan& plan, const apply::Outcomes& outcomes,
                                      const Style& style);
/// "2 ok, 1 failed, 7 unchanged".
[[nodiscard]] std::string result_counts(const apply::Outcomes& outcomes);

/// One release with its result, but with no diff and nothing that helm said.
[[nodiscard]] Json public_release_json(const plan::Step& step, const apply::Outcome& outcome);

}  // namespace syncer::report
