#!/bin/bash
# Serves the datasets below ROOT from a Slurm job, until the job's time is up or nobody has used it for 30 minutes:
#
#   sbatch [SBATCH OPTIONS] idx-server.slurm ROOT [IDX-SERVER OPTIONS]
#
# The job inherits your environment, so idx-server must be on your PATH when you submit it. Rank 0 schedules and the
# others work. Threads and caches follow the CPUs and the memory that the job gets. See docs/cluster.md.
#
#SBATCH --job-name=idx-server
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=8
#SBATCH --cpus-per-task=2
#SBATCH --mem-per-cpu=2G
#SBATCH --time=02:00:00
#SBATCH --output=idx-server-%j.log
set -eo pipefail

if [[ $# -eq 0 ]]; then
  echo "idx-server.slurm: give the directory to serve, as in: sbatch idx-server.slurm /scratch/me/results" >&2
  exit 2
fi

# On the node's network, with TLS, the login node reaches the server even where ssh to compute nodes is forbidden.
[[ " $* " == *" --listen"[\ =]* ]] || set -- "$@" --listen 0.0.0.0:0
[[ " $* " == *" --idle-timeout"[\ =]* ]] || set -- "$@" --idle-timeout 1800

# Some releases of srun do not take the CPUs for each task over from the job.
exec srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit idx-server "$@"
