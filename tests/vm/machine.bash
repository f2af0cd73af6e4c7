# shellcheck shell=bash disable=SC2154
# Boots the machine in $MACHINE, and runs commands in it. Its /mnt is $share here.

vm_folder=$BATS_FILE_TMPDIR
share=$vm_folder/share

boot() {
  mkdir "$share"
  mkfifo "$vm_folder"/port.{in,out}
  # The kernel's defences against side channels are slow to emulate.
  local unhardened='nokaslr mitigations=off'
  # Of the CPUs that every qemu has, the A72 is nearest to Orin's. The disk's changes are thrown away.
  qemu-system-aarch64 -machine virt -cpu cortex-a72 -smp 2 -m 2G -nodefaults -nic none -display none \
    -no-reboot -kernel "$MACHINE/kernel" -initrd "$MACHINE/initramfs" \
    -append "console=ttyAMA0 quiet panic=-1 systemd.mask=serial-getty@ttyAMA0.service $unhardened" \
    -drive "file=$MACHINE/disk,format=raw,if=virtio,snapshot=on" \
    -virtfs "local,path=$share,mount_tag=share,security_model=none" \
    -chardev "pipe,id=port,path=$vm_folder/port" \
    -device virtio-serial -device virtserialport,chardev=port,name=host \
    -serial "file:$vm_folder/console" &>"$vm_folder/qemu.log" </dev/null 3>&- &
  echo $! >"$vm_folder/qemu.pid"
  [[ $(answer) == ready ]]
}

power_off() { kill "$(<"$vm_folder/qemu.pid")"; }

# Prints the machine's next line. A machine that hangs is switched off, so that the rest fail at once.
answer() {
  local deadline=$((SECONDS + 240)) line=''
  while ((SECONDS < deadline)) && kill -0 "$(<"$vm_folder/qemu.pid")" 2>/dev/null; do
    ! read -rt 5 <>"$vm_folder/port.out" || { echo "$line$REPLY" && return 0; }
    # The time may run out in the middle of a line.
    line+=$REPLY
  done
  power_off 2>/dev/null || true
  echo 'The machine does not answer.' >&2
  tail -n 40 "$vm_folder"/{qemu.log,console} >&2
  return 1
}

# vm COMMAND: runs it as root, in a bash that stops at the first failure.
vm() {
  local status
  printf '%s\n' "${1@Q}" 1<>"$vm_folder/port.in"
  status=$(answer) || return 1
  cat "$share/output"
  return "$status"
}

# put FILE: writes standard input to a file of the machine.
put() {
  cat >"$share/input"
  vm "cat /mnt/input >$1"
}

# within SECONDS COMMAND...: tries it until it succeeds.
within() {
  local deadline=$((SECONDS + $1)) said
  until said=$("${@:2}" 2>&1); do
    ((SECONDS < deadline)) || { echo "Not within $1 s: ${*:2}"$'\n'"$said" && return 1; }
    sleep 1
  done
}
