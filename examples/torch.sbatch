#!/usr/bin/env bash
# One run of lockstep torch as a Slurm job array. Each task asks for a GPU. Tasks may
# be killed and requeued: a part appears only when whole.
#
#   job=$(sbatch --parsable --array=0-99 torch.sbatch parts config.json -n 10G --seed 42)
#   job=${job%%;*} # --parsable may add ";cluster"
#   sbatch --dependency=afterok:$job --wrap 'lockstep merge parts -o photons.npy'
#
# For CPU nodes, give sbatch --gres=none: the bits are the same, and the parts may be mixed.
# To make one part again: SHARDS=100 sbatch --array=17 torch.sbatch parts ...
#SBATCH --job-name=lockstep-torch
#SBATCH --gres=gpu:1
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --mem=1G
set -euo pipefail
parts=$1
shift
part=part-$SLURM_ARRAY_TASK_ID
mkdir -p "$parts"
rm -f "$parts/.$part".npy.*.partial "$parts/.$part"_meta.txt.*.partial # left if an earlier try got SIGKILL
exec "${LOCKSTEP:-lockstep}" torch "$@" --shard "$SLURM_ARRAY_TASK_ID/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" -o "$parts/$part.npy"
