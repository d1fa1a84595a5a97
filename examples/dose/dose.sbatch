#!/usr/bin/env bash
# One run of the dose example as a Slurm job array. Each task saves its own tally, and these merge into
# the bytes of a single run. Tasks may be killed and requeued: a part appears only when whole.
#
#   go build -o dose ./examples/dose
#   job=$(DOSE=$PWD/dose sbatch --parsable --array=0-99 examples/dose/dose.sbatch parts -photons 10000000000)
#   sbatch --dependency=afterok:${job%%;*} --wrap './dose -photons 10000000000 -o dose.tally parts/*.tally'
#
# For CPU nodes, give sbatch --gres=none. To make one part again: PARTS=100 sbatch --array=17 ...
#SBATCH --job-name=lockstep-dose
#SBATCH --gres=gpu:1
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --mem=1G
set -euo pipefail
parts=$1
shift
mkdir -p "$parts"
exec "${DOSE:-dose}" "$@" -part "$SLURM_ARRAY_TASK_ID" -parts "${PARTS:-$SLURM_ARRAY_TASK_COUNT}" -o "$parts/part-$SLURM_ARRAY_TASK_ID.tally"
