# Needs: gcc-mingw-w64-x86-64-win32
unoptimized mingw all -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc -DSPRY_TESTS=OFF
