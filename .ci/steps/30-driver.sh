cd tests
SPRY_BUILD=$PWD/../build/test PYTHONPATH=$PWD python3 -m unittest discover -s driver
