# Needs: clang clang-format clang-tidy mypy
make lint
