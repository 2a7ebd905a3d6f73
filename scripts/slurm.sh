#!/usr/bin/env bash
# Runs a command beside a real Slurm cluster of two nodes, both on this host.
#
#   scripts/slurm.sh cargo test --test cluster -- --ignored
#
# Needs root on Debian or Ubuntu, and installs slurm-wlm and munge if they are missing. The daemons
# and the command share a network namespace that has only loopback, so fetch dependencies first.
set -euo pipefail

if (($# == 0)); then
  echo "usage: $0 COMMAND [ARGUMENT...]" >&2
  exit 2
fi

if [[ $1 != --inside ]]; then
  PATH=$PATH:/usr/sbin
  if ! hash slurmctld slurmd srun munged ip 2>/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
      slurm-wlm munge iproute2
  fi >&2
  exec unshare --net --uts "$BASH" "$0" --inside "$@"
fi
shift

ip link set lo up
# With no address but 127.0.0.1, getaddrinfo decides that there is no IPv4 and resolves nothing.
ip address add 127.0.0.2/8 dev lo
hostname localhost

state=$(mktemp -d)
# munged wants its socket's folder open to all.
chmod 755 "$state"
daemons=()

wait_until() {
  for _ in {1..300}; do
    "$@" && return
    sleep 0.1
  done
  return 1
}

no_jobs() { [[ -z $(squeue --noheader) ]]; }
nodes_idle() { [[ $(sinfo --noheader --states=idle --format=%D 2>/dev/null) == 2 ]]; }

stop() {
  if [[ ${running-} ]]; then
    scancel --user=root || true
    wait_until no_jobs || true
  fi
  for ((i = ${#daemons[@]} - 1; i >= 0; i--)); do
    kill "${daemons[i]}" 2>/dev/null || true
    wait "${daemons[i]}" || true
  done
  rm -rf "$state"
}
trap stop EXIT

start() {
  local name=$1
  shift
  # In a session of its own, a daemon outlives Ctrl-C and can still cancel the jobs.
  setsid "$@" >"$state/$name.log" 2>&1 &
  daemons+=($!)
}

give_up() {
  tail -n 20 "$state"/*.log >&2
  echo "$0: $1" >&2
  exit 1
}

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=foreword
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$state/munge.socket
SlurmUser=root
StateSaveLocation=$state/controller
SlurmctldPidFile=$state/controller.pid
SlurmdSpoolDir=$state/%n
SlurmdPidFile=$state/%n.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=500
ReturnToService=2
NodeName=node1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=6821 CPUs=2 RealMemory=2000
NodeName=node2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=6822 CPUs=2 RealMemory=2000
PartitionName=main Nodes=node1,node2 Default=YES State=UP
CONF
echo CgroupPlugin=cgroup/v1 >"$state/cgroup.conf"
mkdir "$state"/{controller,node1,node2}

mungekey --create --keyfile="$state/munge.key"
start munge munged --foreground --socket="$state/munge.socket" --key-file="$state/munge.key" \
  --pid-file="$state/munge.pid" --seed-file="$state/munge.seed"
wait_until test -S "$state/munge.socket" || give_up "munged did not start"
start controller slurmctld -D
start node1 slurmd -D -N node1
start node2 slurmd -D -N node2
wait_until nodes_idle || give_up "the nodes did not come up"
running=1

"$@"
