#!/usr/bin/env bash
# Trunk's last hook. It moves all of a release site but index.html into a folder named by its contents,
# so that no cache can pair the page of one release with the worker or the styles of another.
set -euo pipefail
[[ $TRUNK_PROFILE == release ]] || exit 0
cd "$TRUNK_STAGING_DIR"

mv index.html .index.html
files=(*)
folder=app-$(cat "${files[@]}" | cksum | cut -d ' ' -f 1)
mkdir "$folder"
mv "${files[@]}" "$folder"
sed -E "s|([\"'])\./|\1./$folder/|g" .index.html >index.html
rm .index.html
