//! Runs many programs, locally or under Slurm.
