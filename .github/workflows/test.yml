name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: "Linux, gcc", system: ubuntu-latest, cc: gcc, cxx: g++ }
          - { name: "Linux, clang", system: ubuntu-latest, cc: clang, cxx: clang++ }
          - { name: "macOS", system: macos-latest, cc: clang, cxx: clang++ }
          - { name: "Windows, MSVC", system: windows-latest, cc: cl, cxx: cl }
          - { name: "Windows, clang-cl", system: windows-latest, cc: clang-cl, cxx: clang-cl }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'Windows'
        uses: ilammy/msvc-dev-cmd@v1
      # The runners' compilers change without notice, so a new warning does not fail the run.
      - name: Configure
        run: >
          cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DSPRY_CHECKS=ON -DSPRY_WERROR=OFF
          -DCMAKE_C_COMPILER=${{ matrix.cc }} -DCMAKE_CXX_COMPILER=${{ matrix.cxx }}
      - name: Build
        run: cmake --build build
      - name: Test
        run: ctest --test-dir build -j 4 --output-on-failure
      - name: Use the installed packages
        shell: bash
        run: |
          cmake --install build --prefix "$RUNNER_TEMP/spry"
          cmake -S tests/clients -B clients -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH="$RUNNER_TEMP/spry" \
            -DCMAKE_C_COMPILER=${{ matrix.cc }} -DCMAKE_CXX_COMPILER=${{ matrix.cxx }}
          cmake --build clients
          echo "$RUNNER_TEMP/spry/bin" >>"$GITHUB_PATH"
      - name: Test the clients
        run: ctest --test-dir clients --output-on-failure --no-tests=error
