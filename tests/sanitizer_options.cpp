// Linked into every program of a sanitizer build. The tests start syncer with a bare environment,
// and often expect it to fail, so reports go to files that scripts/test looks for.

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the runtimes choose the
// names
extern "C" const char* __asan_default_options() {
  return "abort_on_error=1:log_path=" REPORTS;
}

// libssh2 loses a packet of some 40 bytes when the server refuses a key.
extern "C" const char* __lsan_default_suppressions() {
  return "leak:_libssh2_transport_read";
}

extern "C" const char* __lsan_default_options() {
  return "print_suppressions=0";
}

extern "C" const char* __ubsan_default_options() {
  return "abort_on_error=1:print_stacktrace=1:log_path=" REPORTS;
}

extern "C" const char* __tsan_default_options() {
  return "atexit_sleep_ms=0:log_path=" REPORTS;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
