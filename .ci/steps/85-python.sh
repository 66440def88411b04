# Installs the package outside the checkout, from a wheel and from a git URL. Both builds are unoptimized, for speed.
tools=$cache/spry-python
[ -x "$tools/bin/pytest" ] || micromamba create -y -q -p "$tools" -c conda-forge python=3.11 pip scikit-build-core numpy pytest
source=$PWD work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
offline="--quiet --no-index --no-build-isolation --config-settings=cmake.build-type=None"
"$tools/bin/pip" wheel $offline "$source" -w wheels
for package in wheels/spry-*-py3-none-*.whl "git+file://$source@$(git -C "$source" rev-parse HEAD)"; do
  "$tools/bin/python" -m venv --clear --without-pip --system-site-packages environment
  environment/bin/python -m pip install $offline "$package"
  environment/bin/python -m pytest -q -p no:cacheprovider "$source/tests/python"
done
