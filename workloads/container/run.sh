#!/bin/sh
# Runs a command as a container would: with a root, ids, a network and a /tmp of its own.
#
#     run.sh RUNTIME APP COMMAND...
#
# The two folders become /opt/runtime and /app. $TMP_OPTIONS is how /tmp is mounted, $SETUP runs
# inside first, and the command runs as $AS_USER. With no such user, it needs no root.
set -eu
if [ -z "${INSIDE:-}" ]; then
  rootless=--map-root-user
  [ -z "${AS_USER:-}" ] || rootless=
  INSIDE=1 exec unshare $rootless --mount --pid --net --ipc --kill-child sh "$0" "$@"
fi

runtime=$1 app=$2 root=$2/root
shift 2
ip link set lo up
mkdir -p "$root"
mount -t tmpfs -o mode=755 none "$root"
for folder in usr bin sbin lib lib64; do
  if [ -L "/$folder" ]; then
    cp -P "/$folder" "$root"
  elif [ -d "/$folder" ]; then
    mkdir "$root/$folder"
    mount --rbind "/$folder" "$root/$folder"
  fi
done
mkdir -p "$root/opt/runtime" "$root/app" "$root/proc" "$root/dev" "$root/tmp" "$root/old"
mount --bind "$runtime" "$root/opt/runtime"
find "$app" -maxdepth 1 -type f -exec cp -t "$root/app" {} +
for device in null random urandom; do
  touch "$root/dev/$device"
  mount --bind "/dev/$device" "$root/dev/$device"
done
mount -t proc none "$root/proc"
mount -t tmpfs -o "${TMP_OPTIONS:-rw}" none "$root/tmp"
cd "$root"
pivot_root . old
umount -l /old
cd /app
sh -c "${SETUP:-}"
mount -o remount,bind,ro /
unset TMPDIR
[ -z "${AS_USER:-}" ] || exec setpriv --reuid "$AS_USER" --regid "$AS_USER" --clear-groups "$@"
exec "$@"
