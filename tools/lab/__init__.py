"""What the soak run and the benchmark share: a control plane, git, and processes."""
