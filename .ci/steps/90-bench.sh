# Needs: valgrind
# The figures mean nothing on a shared machine. This shows that the benchmark runs, and that no job fails in it.
make bench BENCH='--parts speed process size variants run growth --every 200 --sets typical --size 20 --shapes calls'
SPRY_TEST_DATA= make bench BENCH='--parts counts --jobs val --alone'
