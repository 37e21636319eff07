#!/usr/bin/env bash
# Trunk's last hook. It moves all of a release site but index.html into a folder named by its contents, so that no
# cache can pair the page of one release with the worker or the styles of another.
set -euo pipefail
root=$PWD
cd "$TRUNK_STAGING_DIR"

[[ $TRUNK_PROFILE == release ]] || exit 0

mv index.html .index.html
files=(*)
folder=app-$(cat "${files[@]}" | cksum | cut -d ' ' -f 1)
mkdir "$folder"
mv "${files[@]}" "$folder"
register='<script>addEventListener("loopscope-loaded", () => navigator.serviceWorker?.register("offline.js").catch(console.warn))</script>'
sed -E -e "s|([\"'])\./|\1./$folder/|g" -e "s|</body>|$register&|" .index.html >index.html
rm .index.html

# The service worker stays beside the page, where a browser looks for its next version.
kept=$(cd "$folder" && find . -type f | cut -c 3- | sort | paste -s -d ' ' -)
"$root/node_modules/.bin/esbuild" "$root/web/offline/worker.ts" --bundle --minify --log-level=warning \
    --define:FOLDER="'$folder'" --define:FILES="'$kept'" --outfile=offline.js
