#!/bin/sh
# Adds the app in this folder to your menu and to ~/.local/bin. With --remove, takes it out again.
set -eu

app=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
link=$HOME/.local/bin/ascend-viewer
entry=$data/applications/ascend-viewer.desktop
icon=$data/icons/hicolor/scalable/apps/ascend-viewer.svg

case "$*" in
  "") ;;
  --remove)
    if [ "$(readlink "$link")" = "$app/ascend-viewer" ]; then rm "$link"; fi
    rm -f "$entry" "$icon"
    echo "Removed from the menu. You can now delete $app"
    exit
    ;;
  *)
    echo "Usage: $0 [--remove]" >&2
    exit 2
    ;;
esac

mkdir -p "$(dirname "$link")" "$(dirname "$entry")" "$(dirname "$icon")"
cp "$app/ascend-viewer.svg" "$icon"
# A desktop entry escapes twice: once for the quoted argument, and once for the value.
quoted=$(printf '%s' "$app/ascend-viewer" | sed -e 's/["`$\\]/\\&/g' -e 's/\\/\\\\/g' -e 's/%/%%/g')
{
  grep -v '^Exec=' "$app/ascend-viewer.desktop"
  printf 'Exec="%s" %%F\n' "$quoted"
} >"$entry"
echo "Ascend Trace Viewer is in your menu."

if [ -e "$link" ] && [ "$(readlink "$link")" != "$app/ascend-viewer" ]; then
  echo "$link is another installation, and was left as it is."
else
  ln -sf "$app/ascend-viewer" "$link"
  echo "The command is $link"
fi
