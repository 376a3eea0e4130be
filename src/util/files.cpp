#include "syncer/util/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <filesystem>

#include "syncer/util/limits.hpp"
#include "syncer/util/shutdown.hpp"
#include "syncer/util/strings.hpp"

namespace syncer {
namespace fs = std::filesystem;

void Descriptor::close() {
  if (number_ >= 0) {
    ::close(std::exchange(number_, -1));
  }
}

namespace {

constexpr const char* kTempPrefix = "syncer-work-";

std::string temp_parent() {
  return env("TMPDIR").empty() ? "/tmp" : env("TMPDIR");
}

Descriptor open_directory(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

}  // namespace

TempDir::TempDir(std::string path) : path_(std::move(path)), lock_(open_directory(path_)) {
  flock(lock_.get(), LOCK_EX);
}

void TempDir::remove_abandoned() {
  std::error_code error;
  for (fs::directory_iterator entry(temp_parent(), error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    if (!entry->path().filename().string().starts_with(kTempPrefix)) {
      continue;
    }
    // One that was made a moment ago may not be locked yet.
    const Descriptor directory = open_directory(entry->path());
    if (struct stat info{}; fstat(directory.get(), &info) == 0 && info.st_uid == geteuid() &&
                            std::time(nullptr) - info.st_mtime > 10 &&
                            flock(directory.get(), LOCK_EX | LOCK_NB) == 0) {
      remove_all(entry->path());
    }
  }
}

void touch(const std::string& path) {
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
}

Result<TempDir> TempDir::create() {
  const std::string parent = temp_parent();
  std::string path = real_path(parent) + "/" + kTempPrefix + "XXXXXX";
  if (mkdtemp(path.data()) == nullptr) {
    return fail("cannot create a directory in " + parent + ": " + system_error_text(),
                "set TMPDIR to a writable directory");
  }
  return TempDir(path);
}

TempDir::~TempDir() {
  if (!path_.empty()) {
    remove_all(path_);
  }
}

std::string system_error_text() {
  return std::generic_category().message(errno);
}

Result<std::string> read_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string content;
  std::array<char, 65536> buffer;  // NOLINT(*-member-init): read() fills it
  while (file.get() >= 0) {
    const auto size = read(file.get(), buffer.data(), buffer.size());
    if (size == 0) {
      return content;
    }
    if (size > 0 && content.size() + static_cast<std::size_t>(size) > limits::kLargestText) {
      return limits::file_too_large(path);
    }
    if (size > 0) {
      content.append(buffer.data(), static_cast<std::size_t>(size));
    } else if (errno != EINTR) {
      break;
    }
  }
  return fail("cannot read " + path + ": " + system_error_text());
}

Result<> write_all(const Descriptor& file, std::string_view content) {
  while (!content.empty()) {
    const auto size = write(file.get(), content.data(), content.size());
    if (size >= 0) {
      content.remove_prefix(static_cast<std::size_t>(size));
    } else if (errno != EINTR) {
      return fail(system_error_text());
    }
  }
  return {};
}

Result<> write_file(const std::string& path, std::string_view content, Durability durability) {
  const bool synced = durability == Durability::synced;
  static std::atomic<unsigned> serial;
  const std::string target = real_path(path);
  if (struct stat info{}; stat(target.c_str(), &info) == 0 && !S_ISREG(info.st_mode)) {
    // A device or a pipe must not be replaced.
    const Descriptor device(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return explain(device.get() < 0 ? fail(system_error_text()) : write_all(device, content),
                   "cannot write " + path);
  }
  const std::string directory = parent_path(target);
  TRY(make_directories(directory));
  const std::string draft =
      target + "." + std::to_string(getpid()) + "-" + std::to_string(serial++) + ".tmp";
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file.get() < 0 || !write_all(file, content) || (synced && fsync(file.get()) != 0) ||
      rename(draft.c_str(), target.c_str()) != 0) {
    const std::string cause = system_error_text();
    unlink(draft.c_str());
    return fail("cannot write " + path + ": " + cause,
                "check the disk's free space, and the directory's permissions");
  }
  if (synced) {
    fsync(Descriptor(open(directory.c_str(), O_RDONLY | O_CLOEXEC)).get());
  }
  return {};
}

Result<> make_directories(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) {
    return fail("cannot create the directory " + path + ": " + error.message(),
                "choose a writable place");
  }
  return {};
}

void remove_all(const std::string& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

bool path_exists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

Result<Descriptor> lock_file(const std::string& path) {
  TRY(make_directories(parent_path(path)));
  Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  // Whoever has it may be frozen.
  const auto deadline = Clock::now() + std::chrono::minutes(5);
  while (file.get() < 0 || flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) {
      return fail("cannot lock " + path + ": " + system_error_text(),
                  "choose a writable cache with --cache-dir");
    }
    if (Clock::now() > deadline || !sleep_unless_stopped(Duration(10))) {
      return fail("another syncer keeps " + path + " locked", "give each its own --cache-dir");
    }
  }
  return file;
}

Result<Descriptor> memory_file(std::string_view content) {
  Descriptor file(memfd_create("syncer", MFD_CLOEXEC));
  if (file.get() < 0 || !write_all(file, content) || lseek(file.get(), 0, SEEK_SET) != 0) {
    return fail("cannot create a file in memory: " + system_error_text());
  }
  return file;
}

// Not std::filesystem::path, which took a third of the time of loading a large project.
std::string join_path(const std::string& directory, const std::string& path) {
  const bool restarts = path.starts_with('/');
  const std::size_t root = restarts || directory.starts_with('/') ? 1 : 0;
  std::string joined(root, '/');
  for (std::string_view rest :
       {std::string_view(restarts ? "" : directory.c_str(), restarts ? 0 : directory.size()),
        std::string_view(path)}) {
    while (!rest.empty()) {
      const std::string_view name = rest.substr(0, rest.find('/'));
      rest.remove_prefix(std::min(rest.size(), name.size() + 1));
      if (name == ".." && joined.size() > root && base_name(joined) != "..") {
        const auto slash = joined.rfind('/');
        joined.resize(slash == std::string::npos ? 0 : std::max(slash, root));
      } else if (!name.empty() && name != "." && (name != ".." || root == 0)) {
        joined.append(joined.size() > root ? "/" : "").append(name);
      }
    }
  }
  return joined;
}

std::string parent_path(const std::string& path) {
  const auto slash = path.rfind('/');
  if (slash == std::string::npos) {
    return "";
  }
  const std::string_view parent = trim_end(std::string_view(path).substr(0, slash), "/");
  return parent.empty() ? "/" : std::string(parent);
}

std::string base_name(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

std::string relative_path(const std::string& path, const std::string& directory) {
  if (directory.empty() && !path.empty() && path == join_path("/", path).substr(1)) {
    return path;
  }
  return (fs::path("/") / path).lexically_relative(fs::path("/") / directory).string();
}

std::string real_path(const std::string& path) {
  std::error_code error;
  const auto absolute = fs::absolute(path.empty() ? "." : path, error);
  const auto real = fs::weakly_canonical(absolute, error);
  return join_path("", (error ? absolute : real).string());
}

bool is_within(const std::string& path, const std::string& directory) {
  return directory.empty() || directory == "/" || path == directory ||
         path.starts_with(directory + "/");
}

}  // namespace syncer
