#!/usr/bin/env bash
# Runs examples/torch.sbatch on a real one-node Slurm, on loopback and in a scratch
# folder; kills and requeues a task; merges; and compares with a single run. Then it does so with examples/dose/dose.sbatch.
# It takes the paths of the programs lockstep and dose.
# It needs root, and Debian's slurm-wlm and munge.
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
lockstep=$(realpath "$1")
dose=$(realpath "$2")
PATH=$PATH:/usr/sbin
for program in munged slurmctld slurmd sbatch; do
	command -v $program >/dev/null || { echo "not run: $program is missing: apt-get install slurm-wlm munge" >&2; exit 1; }
done
[ "$(id -u)" = 0 ] || { echo "not run: slurmd needs root" >&2; exit 1; }

scratch=$(mktemp -d)
daemons=()
finish() {
	local status=$?
	[ $status = 0 ] || tail -n 20 "$scratch"/*.log "$scratch"/*.out >&2 || true
	timeout 5 scancel --name=lockstep-torch 2>/dev/null || true
	timeout 5 scancel --name=lockstep-dose 2>/dev/null || true
	kill "${daemons[@]}" 2>/dev/null || true
	wait
	rm -rf "$scratch"
	exit $status
}
trap finish EXIT
cd "$scratch"
chmod 755 .
mkdir state spool

await() {
	local what=$1 tries=0
	shift
	until "$@" >/dev/null 2>&1; do
		[ $((tries += 1)) -lt 1200 ] || { echo "timed out waiting for $what" >&2; return 1; }
		sleep 0.1
	done
}

port=$((20000 + $$ % 5000 * 2))
export SLURM_CONF=$scratch/slurm.conf
cat >slurm.conf <<CONF
ClusterName=lockstep
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$scratch/munge.socket,cred_expire=5
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=2048 Gres=gpu:2
PartitionName=all Nodes=localhost Default=YES State=UP
CONF
# Slurm hands out any device file as a GPU. The tasks find no driver, and use the CPU.
printf 'Name=gpu File=/dev/%s\n' null zero >gres.conf

head -c 1024 /dev/urandom >munge.key
chmod 600 munge.key
munged --foreground --force --key-file=munge.key --socket="$scratch/munge.socket" --pid-file=munge.pid --seed-file=munge.seed 2>munge.log &
daemons+=($!)
await munge munge --socket="$scratch/munge.socket" -n
slurmctld -D >slurmctld.log 2>&1 &
daemons+=($!)
slurmd -D -N localhost >slurmd.log 2>&1 &
daemons+=($!)
await "the node" bash -c 'sinfo -h -o %t | grep -qx idle'

# Task 2's first try takes the slow path, so that there is time to kill it while it writes.
cat >lockstep <<WRAPPER
#!/bin/sh
if [ "\$SLURM_ARRAY_TASK_ID" = 2 ] && [ -z "\$SLURM_RESTART_COUNT" ]; then
	echo \$\$ >"$scratch/victim"
	GOMAXPROCS=1 exec "$lockstep" "\$@" --device cpu:portable
fi
exec "$lockstep" "\$@"
WRAPPER
chmod +x lockstep
run=(--type sphere -n 12M --seed 42)
job=$(LOCKSTEP=$scratch/lockstep sbatch --parsable --array=0-3 "$repo/examples/torch.sbatch" parts "${run[@]}")
job=${job%%;*}

await "task 2 to start writing" compgen -G 'parts/.part-2.npy.*.partial'
kill -KILL "$(cat victim)"
await "task 2 to fail" bash -c "scontrol show job ${job}_2 | grep -q JobState=FAILED"
[ ! -e parts/part-2.npy ] || { echo "the killed task left a part under its final name" >&2; exit 1; }
scontrol requeue "${job}_2"
await "the array to end" bash -c "[ \$(scontrol show job $job | grep -c JobState=COMPLETED) = 4 ]"
scontrol show job "${job}_2" | grep -q Restarts=1
scontrol show job "${job}_2" | grep -qE 'TresPerNode=.*gpu'

# One part is made again without a GPU.
rm parts/part-1.npy
again=$(SHARDS=4 LOCKSTEP=$scratch/lockstep sbatch --parsable --gres=none --array=1 "$repo/examples/torch.sbatch" parts "${run[@]}")
await "the task without a GPU" bash -c "scontrol show job ${again%%;*} | grep -q JobState=COMPLETED"
if scontrol show job "${again%%;*}" | grep -E 'TresPerNode=.*gpu'; then exit 1; fi

"$lockstep" merge parts -o merged.npy
"$lockstep" torch "${run[@]}" -o single.npy
cmp merged.npy single.npy
if compgen -G 'parts/.*.partial'; then exit 1; fi
echo "Slurm: 4 tasks, one of them killed and requeued, merge into the bytes of a single run"

run=(-photons 100003 -seed 7)
job=$(DOSE=$dose sbatch --parsable --array=0-2 "$repo/examples/dose/dose.sbatch" tallies "${run[@]}")
await "the dose array to end" bash -c "[ \$(scontrol show job ${job%%;*} | grep -c JobState=COMPLETED) = 3 ]"
"$dose" "${run[@]}" -o merged.tally tallies/*.tally
"$dose" "${run[@]}" -o single.tally
cmp merged.tally single.tally
echo "Slurm: the tallies of 3 tasks merge into the bytes of a single run"
