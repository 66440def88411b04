# Needs: emscripten chromium
# Installs the package outside the checkout, from its file and from a git URL, and drives the playground.
source=$PWD work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
install_and_test() {
  mkdir "$work/$1" && cd "$work/$1" && echo '{}' >package.json
  npm install --silent --no-audit --no-fund "$2"
  node --test "$source/tests/javascript/package.test.js"
}
make
(SPRY_WASM_LEVEL=-O0 install_and_test git "git+file://$source#$(git rev-parse HEAD)") & # unoptimized, for speed
from_git=$!
npm ci --silent --ignore-scripts
npm ci --silent --prefix playground
npm pack --silent --pack-destination "$work"
(install_and_test file "$work"/spry-*.tgz)
npm run --silent lint
npm run --silent --prefix playground build
npm test --silent --prefix playground
wait $from_git
