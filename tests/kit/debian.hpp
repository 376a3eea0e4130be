#pragma once

#include "kit/sandbox.hpp"

namespace syncer::test {

/// A file of the Debian packages that scripts/test unpacks, such as usr/sbin/sshd.
[[nodiscard]] std::string debian_path(const std::string& path);
/// Lets the sandbox's programs find those packages' programs and libraries.
void use_debian_packages(Sandbox& sandbox);
[[nodiscard]] bool have_debian_packages();

}  // namespace syncer::test

#define REQUIRE_DEBIAN_PACKAGES()                                                     \
  if (!have_debian_packages()) {                                                      \
    ASSERT_EQ(env("CI"), "") << "Debian's packages are missing, and CI may not skip"; \
    GTEST_SKIP() << "needs Debian's packages, which scripts/test could not get";      \
  }                                                                                   \
  use_debian_packages(*this)
