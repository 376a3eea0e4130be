#pragma once

#include "kit/web_server.hpp"
#include "syncer/lock/lockfile.hpp"

namespace syncer::test {

/// A project that needs no cluster, with the chart repository "acme".
class OfflineTest : public testing::Test, public Sandbox {
 protected:
  OfflineTest() { project(""); }

  void project(const std::string& more) const {
    write("syncer.yaml", "version: 1\nname: shop\n" +
                             (more.contains("repositories:")
                                  ? ""
                                  : "repositories: {acme: {url: '" + charts.url + "'}}\n") +
                             more + "\n");
  }

  void release(const std::string& name, const std::string& more) const {
    write("releases/" + name + ".yaml", "name: " + name + "\n" + more + "\n");
  }

  [[nodiscard]] chart::Pin pin(const std::string& name,
                               const std::string& cluster = "default") const {
    return must(lock::parse(read("syncer.lock"), "syncer.lock"))
        .at(cluster + "/default/" + name)
        .chart;
  }

  void empty_cache() const { remove("../home/.cache"); }

  ChartServer charts{*this};
};

}  // namespace syncer::test
