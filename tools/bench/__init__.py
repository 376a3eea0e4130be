"""Measures syncer beside its peers, on a fleet of releases and a real control plane."""
