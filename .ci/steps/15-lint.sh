# Needs: clang clang-format clang-tidy mypy emscripten
make lint
