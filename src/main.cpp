#include "syncer/cli/main.hpp"

int main(int argc, char** argv) {
  return syncer::cli::main(argc, argv);
}
