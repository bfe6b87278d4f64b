# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# The virtual machine of scripts/run: its command line, and the verdict on it.

# What the kernel logs when it finds something wrong.
complaints='WARNING:|BUG:|kernel BUG|Oops|Kernel panic|UBSAN:|INFO: (task|trying)|detected stall'
complaints+='|suspected memory leak|Internal error|general protection fault,'

# In QEMU's options a comma is written twice.
escape()
{
	echo "${1//,/,,}"
}

# Sets $tethered to the words that start a child which the kernel ends when this
# shell dies. No trap could do that after SIGKILL. The test of the parent covers
# a death that comes before the request. On a terminal QEMU gets the signal that
# lets it restore the settings.
tether_children()
{
	local signal=KILL

	[[ $terminal ]] && signal=TERM
	# shellcheck disable=SC2016 # for the inner shell
	tethered=(setpriv --pdeathsig "$signal" sh -c '[ "$PPID" = "$0" ] && exec "$@"' "$$")
}

add_machine()
{
	local console threads=single

	case $arch in
	x86_64) qemu+=(-machine pc -cpu max); console=ttyS0 ;;
	arm64)  qemu+=(-machine "virt${EH_FRAME_MTE:+,mte=on}" -cpu 'max,pauth-impdef=on')
		# The debug kernel takes the PMU's interrupts as pseudo-NMIs, which need a GICv3.
		if [[ $kernel == *debug ]]; then
			qemu+=(-machine gic-version=3)
			append+=" irqchip.gicv3_pseudo_nmi=1"
		fi
		console=ttyAMA0 ;;
	riscv64) qemu+=(-machine virt); console=ttyS0 ;;
	esac
	# With a thread for each CPU, QEMU can miss the kernel's text patching.
	((parallel)) && threads=multi
	((icount)) && qemu+=(-icount 'shift=0,sleep=off')
	qemu+=(-nodefaults -display none -no-reboot -accel "tcg,thread=$threads"
	       -smp "$cpus,sockets=$cpus" -m "$memory" -kernel "$image"
	       -serial "file:$scratch/console"
	       -drive "file=$(escape "$root.erofs"),format=raw,if=virtio,readonly=on"
	       -append "console=$console loglevel=5 pty.legacy_count=0 panic=-1 oops=panic hostname=guest
			rcupdate.rcu_cpu_stall_timeout=120 no_timer_check
			root=/dev/vda rootfstype=erofs ro init=/boot-guest$append")
	qemu[-1]=${qemu[-1]//[$'\n\t']/ }
	# Under KASAN and kmemleak, ACPI's interpreter takes minutes to route interrupts.
	# The older table of CPUs that serves instead lists one for each socket.
	[[ $arch-$kernel != x86_64-*debug ]] || qemu[-1]+=" acpi=off"
}

# add_share TAG FOLDER
add_share()
{
	qemu+=(-virtfs "local,mount_tag=$1,path=$(escape "$2"),security_model=none,multidevs=remap")
}

# Output goes to files: they never block, so none is lost at power-off.
add_ports()
{
	local name

	qemu+=(-device virtio-serial-pci -chardev 'stdio,id=stdin,signal=off')
	if [[ $terminal ]]; then
		qemu+=(-device 'virtconsole,chardev=stdin')
	else
		qemu+=(-device 'virtserialport,chardev=stdin,name=stdin')
	fi
	for name in stdout stderr heartbeat; do
		: >"$scratch/$name"
		qemu+=(-chardev "file,id=$name,path=$(escape "$scratch/$name"),append=on"
		       -device "virtserialport,chardev=$name,name=$name")
	done
}

start_guest()
{
	local follow

	if [[ $terminal ]]; then
		"${qemu[@]}" <&0 2>"$scratch/qemu" &
		guest=$!
		return
	fi
	mkfifo "$scratch/stdin"
	"${tethered[@]}" cat <&0 >"$scratch/stdin" 2>/dev/null &
	feeder=$!
	"${qemu[@]}" <"$scratch/stdin" >"$scratch/qemu" 2>&1 &
	guest=$!
	follow=("${tethered[@]}" env --default-signal=PIPE tail -c +1 -f -s 0.1 --pid="$guest")
	"${follow[@]}" "$scratch/stdout" &
	copiers+=($!)
	"${follow[@]}" "$scratch/stderr" >&2 &
	copiers+=($!)
}

stop_guest()
{
	local pid

	for pid in ${guest-} ${feeder-}; do
		kill "$pid" 2>/dev/null || true
	done
	[[ ! ${guest-} ]] || wait "$guest" 2>/dev/null || true
	for pid in "${copiers[@]}"; do
		wait "$pid" 2>/dev/null || copy_status=$?
	done
	guest='' feeder='' copiers=()
}

# Returns when the guest has ended, when its output has nowhere to go, or with
# $fault set.
watch_guest()
{
	# The first sign of life takes a boot.
	local start=$SECONDS heard=$SECONDS patience=300 pid

	while kill -0 "$guest" 2>/dev/null; do
		if [[ -s $scratch/heartbeat ]]; then
			heard=$SECONDS patience=${EH_FRAME_HANG_SECONDS:-180}
			: >"$scratch/heartbeat"
		fi
		if ((timeout && SECONDS - start > timeout)); then
			fault="the guest did not finish in $timeout s"
		elif ((use_heartbeat && SECONDS - heard > patience)); then
			fault="the guest hangs: no sign of life for $patience s"
		fi
		[[ $fault ]] && return
		for pid in "${copiers[@]}"; do
			kill -0 "$pid" 2>/dev/null || return 0
		done
		sleep 0.25
	done
	guest=''
}

# The command's status counts only if the kernel's log is clean.
verdict()
{
	local log=$cache/logs/${scratch##*/}.log first broken_pipe=141

	touch "$scratch/console"
	first=$(grep -aEm1 "$complaints" "$scratch/console" | tr -d '\r') || true
	[[ -z $first ]] || fault="the guest's kernel reported: $first"
	[[ $fault || -s $scratch/status || $copy_status != "$broken_pipe" ]] || exit "$broken_pipe"
	[[ $fault ]] || ((!copy_status || copy_status == broken_pipe)) ||
		fault="the command's output could not be written"
	[[ $fault || -s $scratch/status ]] || fault="the guest stopped before the command ended"
	[[ $fault ]] || exit "$(<"$scratch/status")"

	mkdir -p "${log%/*}"
	cat "$scratch"/{console,qemu} | tr -d '\r' >"$log"
	tail -n 60 "$log" >&2
	say "$fault"
	say "the whole log is $log"
	exit 125
}
