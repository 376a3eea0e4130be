#include "lab/lab.hpp"
#include "syncer/chart/metadata.hpp"
#include "syncer/util/encoding.hpp"
#include "syncer/util/files.hpp"
#include "syncer/yaml/node.hpp"
#include "syncer/yaml/write.hpp"

namespace syncer::lab {

Result<std::string> publish(const chart::Files& files, const std::string& directory) {
  const chart::Metadata chart = TRY(chart::read_metadata(files, ""));
  const std::string archive = TRY(chart::pack(files, chart.name));
  const std::string file = chart.name + "-" + chart.version + ".tgz";
  TRY(write_file(directory + "/" + file, archive));

  const std::string index_path = directory + "/index.yaml";
  Json index = TRY(yaml::load(read_file(index_path).value_or("apiVersion: v1"), index_path));
  Json::array_t versions = list_at(index["entries"][chart.name]);
  std::erase_if(versions,
                [&](const Json& entry) { return text_at(entry, "version") == chart.version; });
  versions.push_back({{"apiVersion", "v2"},
                      {"name", chart.name},
                      {"version", chart.version},
                      {"appVersion", chart.app_version},
                      {"digest", sha256_hex(archive)},
                      {"urls", Strings{file}}});
  index["entries"][chart.name] = versions;
  TRY(write_file(index_path, yaml::write(index)));
  return directory + "/" + file;
}

}  // namespace syncer::lab
